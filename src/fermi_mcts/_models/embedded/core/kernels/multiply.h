/* The integer multiply. A block of weights is read from memory once, unpacked to a byte a weight,
 * and used for all rows while the next block is fetched. An instruction set supplies:
 *
 *   dot(sums, levels, x)  adds, in each lane, four products of a level and an activation
 *   RUN, widen(sums)      how many dots fit in those sums, and the sums as 32-bit integers
 *   ROWS, VECTORS         the rows and the vectors of outputs that fit in its registers
 *   LEVEL_BITS            8 if dot takes any unsigned byte, 7 if it takes signed ones, or else 5
 */

enum { STEPS = GROUP / 4, NIBBLES = 0x0f0f0f0f, LINE = 64 };

typedef struct {
    const uint8_t *levels;
    int zero;
    float scales[TILE];
} Block;

/* Memory to fetch, a little at every step, so that the bus is never idle and never jammed. */
typedef struct {
    uintptr_t address;
    int stride;
} Fetch;

INLINE void multiply_patch(int rows, const Block *block, int column, const Rounded *input, int index,
                           float (*sums)[TILE], Fetch *fetch) {
    const uint8_t *levels = block->levels + 4 * column;
    const int8_t *x = input->levels[index];
    uintptr_t ahead = fetch->address;
    int stride = fetch->stride;
    Ints totals[ROWS][VECTORS];
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < VECTORS; v++)
            totals[r][v] = (Ints){0} - block->zero * input->totals[index + r];
    for (int first = 0; first < STEPS; first += RUN) {
        Ints partial[ROWS][VECTORS];
        UNROLLED for (int r = 0; r < rows; r++)
            UNROLLED for (int v = 0; v < VECTORS; v++)
                partial[r][v] = RUN == STEPS ? totals[r][v] : (Ints){0};
        for (int step = first; step < first + RUN; step++) {
            __builtin_prefetch((const void *)ahead, 0, 2);
            if (stride > LINE) {
                __builtin_prefetch((const void *)(ahead + LINE), 0, 2);
                __builtin_prefetch((const void *)(ahead + 2 * LINE), 0, 2);
                __builtin_prefetch((const void *)(ahead + stride - LINE), 0, 2);
            }
            ahead += stride;
            UNROLLED for (int r = 0; r < rows; r++) {
                int32_t four;
                memcpy(&four, x + r * GROUP + 4 * step, 4);
                UNROLLED for (int v = 0; v < VECTORS; v++) {
                    Ints w = AT(Ints, levels + 4 * (step * TILE + v * LANES));
                    partial[r][v] = dot(partial[r][v], w, (Ints){0} + four);
                }
            }
        }
        UNROLLED for (int r = 0; r < rows; r++)
            UNROLLED for (int v = 0; v < VECTORS; v++)
                totals[r][v] = RUN == STEPS ? partial[r][v] : totals[r][v] + widen(partial[r][v]);
    }
    fetch->address = ahead;
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            Floats scale = AT(Floats, block->scales + column + v * LANES) * input->scales[index + r];
            AT(Floats, sums[r] + column + v * LANES) += CONVERT(totals[r][v], Floats) * scale;
        }
}

KERNEL void multiply_block(const Block *block, const Rounded *input, int group, float (*sums)[TILE],
                           const uint8_t *next, int next_size) {
    int patches = DIVIDE_UP(input->rows, ROWS), across = TILE / (VECTORS * LANES);
    Fetch fetch = {(uintptr_t)next, DIVIDE_UP(next_size, patches * across * STEPS)};
    for (int row = 0, rows; patches; row += rows, patches--) {
        rows = DIVIDE_UP(input->rows - row, patches);
        for (int column = 0; column < TILE; column += VECTORS * LANES)
            WITH_CONSTANT(rows, ROWS, multiply_patch, block, column, input,
                          group * input->rows + row, sums + row, &fetch);
    }
}

INLINE void unpack(int bits, const uint8_t *packed, uint8_t *levels) {
    for (int i = 0; i < BLOCK / 8; i += sizeof(Words)) {
        Words fifths = bits == 5 ? AT(Words, packed + BLOCK / 2 + i) : (Words){0};
        UNROLLED for (int j = 0; j < 4; j++) {
            Words both = AT(Words, packed + j * BLOCK / 8 + i);
            Words low = (both & NIBBLES) | (fifths << (4 - j) & 0x10101010);
            Words high = (both >> 4 & NIBBLES) | (fifths >> j & 0x10101010);
            AT(Words, levels + j * BLOCK / 8 + i) = low;
            AT(Words, levels + (4 + j) * BLOCK / 8 + i) = high;
        }
    }
}

/* Adds one tile's products to `sums`. */
KERNEL void multiply(const Matrix *matrix, int tile, const Rounded *input, float (*sums)[TILE],
                     bool next_follows) {
    int bits = matrix->bits, size = (int)block_size(bits);
    const uint8_t *stored = matrix->blocks + (size_t)tile * matrix->groups * size;
    _Alignas(64) uint8_t levels[BLOCK];
    for (int group = 0; group < matrix->groups; group++, stored += size) {
        const uint8_t *packed = stored + 2 * TILE;
        Block block;
        block.levels = levels, block.zero = 1 << (bits - 1);
        for (int i = 0; i < TILE; i += LANES)
            AT(Words, block.scales + i) = CONVERT(AT(Halves, stored + 2 * i), Words) << 16;
        if (bits == 4) {
            unpack(4, packed, levels);
        } else if (bits == 5) {
            unpack(5, packed, levels);
        } else if (LEVEL_BITS == 8) {
            block.levels = packed;
        } else if (LEVEL_BITS == 7) {
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] ^ 128;
            block.zero = 0;
        } else { /* Whole bytes would overflow, so each nibble has a turn. */
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] & 15;
            block.zero = 0;
            multiply_block(&block, input, group, sums, stored, 0);
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] >> 4;
            for (int i = 0; i < TILE; i++) block.scales[i] *= 16;
            block.zero = 8;
        }
        bool is_last = group + 1 == matrix->groups && !next_follows;
        multiply_block(&block, input, group, sums, is_last ? stored : stored + size, is_last ? 0 : size);
    }
}

/* SiLU of the first half of a tile, times its second half. */
KERNEL void gate(const float *tile, float *out) {
    for (int i = 0; i < TILE / 2; i += LANES) {
        Floats x = AT(Floats, tile + i);
        AT(Floats, out + i) = x / (1 + exponential(smaller(-x, all(60)))) * AT(Floats, tile + TILE / 2 + i);
    }
}
