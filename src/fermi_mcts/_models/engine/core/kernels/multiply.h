/* The integer multiply. A block of weights is read from memory once, unpacked to a byte a weight,
 * and used for all rows while the next block is fetched. An instruction set supplies:
 *
 *   dot(sums, levels, x)  adds, in each lane, four products of a level and an activation
 *   widen(sums)           the sums as 32-bit integers, if dot keeps them in 16 bits
 *   ROWS, VECTORS         the rows and the vectors of outputs that fit in its registers
 *   LEVEL_BITS            8 if dot takes any unsigned byte, 7 if it takes signed ones, and
 *                         5 if it sums in 16 bits, which hold a RUN of 5-bit levels
 *   HAS_BANDS             if a matrix unit can multiply HELD outputs by a BAND of rows, with
 *                         start_bands(), hold_levels(levels), start_band(x) and finish_band(totals)
 */

enum { STEPS = GROUP / 4, RUN = 4, NIBBLES = 0x0f0f0f0f, LINE = 64 };
enum { LEAD = 6144 }; /* With few rows, a block is used up before the next one could arrive. */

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

INLINE void fetch_some(Fetch *fetch) {
    ROLLED for (int i = 0; i < fetch->stride; i += LINE)
        __builtin_prefetch((const void *)(fetch->address + LEAD + i), 0, 3);
    fetch->address += fetch->stride;
}

INLINE void multiply_patch(int rows, const Block *block, int column, const Rounded *input, int index,
                           float (*sums)[TILE], Fetch *fetch) {
    const uint8_t *levels = block->levels + 4 * column;
    const int8_t *x = input->levels[index];
    Fetch ahead = *fetch;
    Ints totals[ROWS][VECTORS];
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < VECTORS; v++)
            totals[r][v] = (Ints){0} - block->zero * input->totals[index + r];
    ROLLED for (int first = 0; first < STEPS; first += RUN) {
        fetch_some(&ahead);
        Ints narrow[ROWS][VECTORS] = {0}, (*partial)[VECTORS] = LEVEL_BITS < 7 ? narrow : totals;
        UNROLLED for (int step = first; step < first + RUN; step++)
            UNROLLED for (int r = 0; r < rows; r++) {
                int32_t four;
                memcpy(&four, x + r * GROUP + 4 * step, 4);
                UNROLLED for (int v = 0; v < VECTORS; v++) {
                    Ints w = AT(Ints, levels + 4 * (step * TILE + v * LANES));
                    partial[r][v] = dot(partial[r][v], w, (Ints){0} + four);
                }
            }
        UNROLLED for (int r = 0; r < rows && LEVEL_BITS < 7; r++)
            UNROLLED for (int v = 0; v < VECTORS; v++) totals[r][v] += widen(narrow[r][v]);
    }
    *fetch = ahead;
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            Floats scale = AT(Floats, block->scales + column + v * LANES) * input->scales[index + r];
            AT(Floats, sums[r] + column + v * LANES) += CONVERT(totals[r][v], Floats) * scale;
        }
}

#ifdef HAS_BANDS
/* The matrix unit works on one band while the vector units scale the one before. */
INLINE void multiply_bands(const Block *block, const Rounded *input, int group, float (*sums)[TILE],
                           Fetch fetch) {
    _Alignas(64) int32_t totals[BAND][HELD];
    int rows = input->rows, first = group * rows, zero = block->zero;
    const int32_t *offsets = input->totals + first;
    const float *steps = input->scales + first;
    for (int column = 0; column < TILE; column += HELD) {
        Floats scales[HELD / LANES];
        memcpy(scales, block->scales + column, sizeof scales);
        hold_levels(block->levels + 4 * column);
        start_band(input->levels[first]);
        for (int band = 0; band < rows; band += BAND) {
            finish_band(totals);
            if (band + BAND < rows) start_band(input->levels[first + band + BAND]);
            int32_t offset[BAND];
            AT(Ints, offset) = AT(Ints, offsets + band) * zero;
            __asm__("" : "+m"(offset)); /* Broadcasting from memory costs no shuffle. */
            UNROLLED for (int r = 0; r < BAND; r++) {
                if (band + r >= rows) break;
                if (r % 4 == 0) fetch_some(&fetch);
                float step = steps[band + r];
                UNROLLED for (int v = 0; v < HELD / LANES; v++) {
                    Floats scale = scales[v] * step;
                    Ints total = AT(Ints, totals[r] + v * LANES) - offset[r];
                    AT(Floats, sums[band + r] + column + v * LANES) += CONVERT(total, Floats) * scale;
                }
            }
        }
    }
}
#endif

KERNEL void multiply_block(const Block *block, const Rounded *input, int group, float (*sums)[TILE],
                           uintptr_t next, int next_size) {
#ifdef HAS_BANDS
    if (input->rows > BAND) {
        Fetch fetch = {next, DIVIDE_UP(next_size, DIVIDE_UP(input->rows, 4) * TILE / HELD)};
        return multiply_bands(block, input, group, sums, fetch);
    }
#endif
    int patches = DIVIDE_UP(input->rows, ROWS), across = TILE / (VECTORS * LANES);
    Fetch fetch = {next, DIVIDE_UP(next_size, patches * across * STEPS / RUN)};
    for (int row = 0, rows; patches; row += rows, patches--) {
        rows = DIVIDE_UP(input->rows - row, patches);
        for (int column = 0; column < TILE; column += VECTORS * LANES)
            WITH_CONSTANT(rows, ROWS, multiply_patch, block, column, input,
                          group * input->rows + row, sums + row, &fetch);
    }
}

INLINE void unpack(int bits, const uint8_t *packed, uint8_t *levels, Fetch *fetch) {
    for (int i = 0; i < BLOCK / 8; i += sizeof(Words)) {
        fetch_some(fetch);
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
    int while_unpacking = size * 3 / (input->rows + 5); /* In step with its share of the time. */
    _Alignas(64) uint8_t levels[BLOCK];
#ifdef HAS_BANDS
    if (input->rows > BAND) start_bands(), while_unpacking = size * 14 / (input->rows + 20);
#endif
    for (int group = 0; group < matrix->groups; group++, stored += size) {
        const uint8_t *packed = stored + 2 * TILE;
        bool is_last = group + 1 == matrix->groups && !next_follows;
        uintptr_t next = (uintptr_t)stored + size, end = is_last ? next : next + size;
        Fetch early = {next, is_last ? 0 : while_unpacking / (int)(BLOCK / 8 / sizeof(Words))};
        Block block;
        block.levels = levels, block.zero = 1 << (bits - 1);
        for (int i = 0; i < TILE; i += LANES)
            AT(Words, block.scales + i) = CONVERT(AT(Halves, stored + 2 * i), Words) << 16;
        if (bits == 4) {
            unpack(4, packed, levels, &early);
        } else if (bits == 5) {
            unpack(5, packed, levels, &early);
        } else if (LEVEL_BITS == 8) {
            block.levels = packed;
        } else if (LEVEL_BITS == 7) {
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] ^ 128;
            block.zero = 0;
        } else { /* Whole bytes would overflow, so each nibble has a turn. */
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] & 15;
            block.zero = 0;
            multiply_block(&block, input, group, sums, 0, 0);
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] >> 4;
            for (int i = 0; i < TILE; i++) block.scales[i] *= 16;
            block.zero = 8;
        }
        multiply_block(&block, input, group, sums, early.address, (int)(end - early.address));
    }
}

/* SiLU of the first half of a tile, times its second half. */
KERNEL void gate(const float *tile, float *out) {
    for (int i = 0; i < TILE / 2; i += LANES) {
        Floats x = AT(Floats, tile + i);
        AT(Floats, out + i) = x / (1 + exponential(smaller(-x, all(60)))) * AT(Floats, tile + TILE / 2 + i);
    }
}
