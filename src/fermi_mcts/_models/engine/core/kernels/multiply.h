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

enum { STEPS = GROUP / 4, RUN = 4, EIGHTH = BLOCK / 8, PIECES = EIGHTH / sizeof(Words) };
/* Dots in 16 bits leave no unit or register free, so other work is done between their patches. */
enum { IS_NARROW = LEVEL_BITS < 7 };
enum { NIBBLES = 0x0f0f0f0f, FIFTHS = 0x10101010 };
/* Memory is asked for twice, at these distances, since a busy bus drops some requests. */
enum { LEAD = 9216, SECOND_LEAD = 5120 };

typedef struct {
    const uint8_t *levels;
    int zero;
    float scales[TILE];
} Block;

/* Work on the blocks to come, in PIECES, which are done among the dots. So the bus is seldom idle
 * and never jammed, and the units that cannot multiply have something to do. */
typedef struct {
    uintptr_t address;
    int to_fetch;          /* Bytes, in each piece. */
    const uint8_t *packed; /* Null if there is nothing to unpack. */
    uint8_t *levels;
    int bits, done;
} Ahead;

/* One vector of each eighth of a block. */
INLINE void unpack(const uint8_t *packed, int bits, uint8_t *levels) {
    Words fifths = bits == 5 ? AT(Words, packed + BLOCK / 2) : (Words){0};
    UNROLLED for (int j = 0; j < 4; j++) {
        Words both = AT(Words, packed + j * EIGHTH);
        AT(Words, levels + j * EIGHTH) = (both & NIBBLES) | (fifths << (4 - j) & FIFTHS);
        AT(Words, levels + (4 + j) * EIGHTH) = (both >> 4 & NIBBLES) | (fifths >> j & FIFTHS);
    }
}

INLINE void work_ahead(Ahead *ahead, int pieces) {
    int end = MIN(ahead->done + pieces, PIECES);
    ROLLED for (; ahead->done < end; ahead->done++) {
        ROLLED for (int i = 0; i < ahead->to_fetch; i += LINE) {
            __builtin_prefetch((const void *)(ahead->address + i + LEAD));
            __builtin_prefetch((const void *)(ahead->address + i + SECOND_LEAD));
        }
        ahead->address += ahead->to_fetch;
        size_t at = ahead->done * sizeof(Words);
        if (ahead->packed) unpack(ahead->packed + at, ahead->bits, ahead->levels + at);
    }
}

INLINE void multiply_patch(int rows, const Block *block, int column, const Rounded *input, int index,
                           float (*sums)[TILE], Ahead *shared, int pieces) {
    const uint8_t *levels = block->levels + 4 * column;
    const int8_t *x = input->levels[index];
    Ahead ahead = *shared;
    if (IS_NARROW) work_ahead(&ahead, pieces);
    Ints totals[ROWS][VECTORS];
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < VECTORS; v++)
            totals[r][v] = (Ints){0} - block->zero * input->totals[index + r];
    ROLLED for (int first = 0; first < STEPS; first += RUN) {
        if (!IS_NARROW) work_ahead(&ahead, pieces);
        Ints narrow[ROWS][VECTORS] = {0}, (*partial)[VECTORS] = IS_NARROW ? narrow : totals;
        UNROLLED for (int step = first; step < first + RUN; step++)
            UNROLLED for (int r = 0; r < rows; r++) {
                int32_t four;
                memcpy(&four, x + r * GROUP + 4 * step, 4);
                UNROLLED for (int v = 0; v < VECTORS; v++) {
                    Ints w = AT(Ints, levels + 4 * (step * TILE + v * LANES));
                    partial[r][v] = dot(partial[r][v], w, (Ints){0} + four);
                }
            }
        UNROLLED for (int r = 0; r < rows && IS_NARROW; r++)
            UNROLLED for (int v = 0; v < VECTORS; v++) totals[r][v] += widen(narrow[r][v]);
    }
    *shared = ahead;
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            Floats scale = AT(Floats, block->scales + column + v * LANES) * input->scales[index + r];
            AT(Floats, sums[r] + column + v * LANES) += CONVERT(totals[r][v], Floats) * scale;
        }
}

#ifdef HAS_BANDS
/* The matrix unit works on one band while the vector units scale the one before. */
INLINE void multiply_bands(const Block *block, const Rounded *input, int group, float (*sums)[TILE],
                           Ahead ahead) {
    _Alignas(LINE) int32_t totals[BAND][HELD];
    int rows = input->rows, first = group * rows, zero = block->zero;
    int pieces = DIVIDE_UP(PIECES, DIVIDE_UP(rows, 4) * TILE / HELD);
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
                if (r % 4 == 0) work_ahead(&ahead, pieces);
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
                           Ahead *ahead) {
#ifdef HAS_BANDS
    if (input->rows > BAND) return multiply_bands(block, input, group, sums, *ahead);
#endif
    int patches = DIVIDE_UP(input->rows, ROWS), across = TILE / (VECTORS * LANES);
    int pieces = DIVIDE_UP(PIECES, patches * across * (IS_NARROW ? 1 : STEPS / RUN));
    for (int row = 0, rows; patches; row += rows, patches--) {
        rows = DIVIDE_UP(input->rows - row, patches);
        for (int column = 0; column < TILE; column += VECTORS * LANES)
            WITH_CONSTANT(rows, ROWS, multiply_patch, block, column, input,
                          group * input->rows + row, sums + row, ahead, pieces);
    }
}

/* Adds one tile's products to `sums`. */
KERNEL void multiply(const Matrix *matrix, int tile, const Rounded *input, float (*sums)[TILE],
                     bool next_follows) {
    int bits = matrix->bits, size = (int)block_size(bits);
    const uint8_t *stored = matrix->blocks + (size_t)tile * matrix->groups * size;
    _Alignas(LINE) uint8_t unpacked[2][BLOCK];
#ifdef HAS_BANDS
    if (input->rows > BAND) start_bands();
#endif
    /* The first block has no dots to hide behind, and the last has nothing to unpack. So those
     * two share one block's fetching. */
    int early = bits < 8 ? size / 2 : 0;
    Ahead ahead = {(uintptr_t)stored + size, early / PIECES, stored + 2 * TILE, unpacked[0], bits, 0};
    if (bits < 8) work_ahead(&ahead, PIECES);
    for (int group = 0; group < matrix->groups; group++, stored += size) {
        const uint8_t *packed = stored + 2 * TILE;
        uint8_t *levels = unpacked[group % 2];
        bool is_last = group + 1 == matrix->groups;
        ahead.to_fetch = (!is_last ? size : next_follows ? size - early : 0) / PIECES;
        ahead.packed = is_last || bits == 8 ? NULL : packed + size;
        ahead.levels = unpacked[1 - group % 2], ahead.done = 0;
        Block block;
        block.levels = levels, block.zero = 1 << (bits - 1);
        for (int i = 0; i < TILE; i += LANES)
            AT(Words, block.scales + i) = CONVERT(AT(Halves, stored + 2 * i), Words) << 16;
        if (bits == 8 && LEVEL_BITS == 8) {
            block.levels = packed;
        } else if (bits == 8 && LEVEL_BITS == 7) {
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] ^ 128;
            block.zero = 0;
        } else if (bits == 8) { /* Whole bytes would overflow, so each nibble has a turn. */
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] & 15;
            block.zero = 0;
            multiply_block(&block, input, group, sums, &(Ahead){.done = PIECES});
            for (int i = 0; i < BLOCK; i++) levels[i] = packed[i] >> 4;
            for (int i = 0; i < TILE; i++) block.scales[i] *= 16;
            block.zero = 8;
        }
        multiply_block(&block, input, group, sums, &ahead);
    }
}

/* SiLU of the first half of a tile, times its second half. */
KERNEL void gate(const float *tile, float *out) {
    for (int i = 0; i < TILE / 2; i += LANES) {
        Floats x = AT(Floats, tile + i);
        AT(Floats, out + i) = x / (1 + exponential(smaller(-x, all(60)))) * AT(Floats, tile + TILE / 2 + i);
    }
}
