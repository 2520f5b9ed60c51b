/* Rounding weights and activations. Both are first turned by the same orthogonal matrix, which
 * leaves their products as they were and spreads any outlier over its whole group. */

/* Hadamard's matrix, with entries of 1 and -1. Its callers divide by GROUP between them. */
INLINE void turn(float *x) {
    Floats parts[GROUP / LANES];
    UNROLLED for (int v = 0; v < GROUP / LANES; v++) {
        parts[v] = AT(Floats, x + v * LANES);
        UNROLLED for (int apart = 1; apart < LANES; apart *= 2) {
            Floats swapped, signs;
            UNROLLED for (int i = 0; i < LANES; i++)
                swapped[i] = parts[v][i ^ apart], signs[i] = i & apart ? -1 : 1;
            parts[v] = parts[v] * signs + swapped;
        }
    }
    UNROLLED for (int apart = 1; apart < GROUP / LANES; apart *= 2)
        UNROLLED for (int pair = 0; pair < GROUP / LANES / 2; pair++) {
            int v = pair + pair / apart * apart;
            Floats first = parts[v], second = parts[v + apart];
            parts[v] = first + second, parts[v + apart] = first - second;
        }
    memcpy(x, parts, sizeof parts);
}

/* The number that is farthest from zero. */
INLINE float extreme_of(const float *x) {
    Floats high = {0}, low = {0};
    for (int i = 0; i < GROUP; i += LANES)
        high = larger(high, AT(Floats, x + i)), low = smaller(low, AT(Floats, x + i));
    float above = largest_of(high), below = largest_of(-low);
    return above > below ? above : -below;
}

KERNEL float sum_of_squares(const float *x, int groups) {
    Floats sum = {0};
    for (int i = 0; i < groups * GROUP; i += LANES) sum += AT(Floats, x + i) * AT(Floats, x + i);
    return sum_of(sum);
}

INLINE void prepare_group(const float *x, float factor, const float *centre, const float *gains,
                          int group, float *u) {
    for (int i = 0, at = group * GROUP; i < GROUP; i += LANES, at += LANES) {
        Floats given = AT(Floats, x + at);
        if (gains) given = (given * factor - AT(Floats, centre + at)) * AT(Floats, gains + at);
        AT(Floats, u + i) = given;
    }
    turn(u);
}

INLINE float step_for(const float *u) {
    Floats high = {0};
    for (int i = 0; i < GROUP; i += LANES) high = larger(high, (Floats)(AT(Words, u + i) & INT32_MAX));
    return largest_of(high) / 127;
}

INLINE void store_group(const float *u, float step, Rounded *into, int index) {
    float inverse = step > 1e-30f ? 1 / step : 0;
    int32_t levels[GROUP], total = 0;
    for (int i = 0; i < GROUP; i += LANES) AT(Ints, levels + i) = nearest(AT(Floats, u + i) * inverse);
    int8_t *restrict stored = into->levels[index];
    for (int i = 0; i < GROUP; i++) stored[i] = (int8_t)levels[i], total += levels[i];
    into->scales[index] = step, into->totals[index] = total;
}

/* Each stage waits long for the one before. So it is done for several groups, which overlap. */
KERNEL void round_row(const float *x, float factor, const float *centre, const float *gains,
                      int groups, Rounded *into, int row) {
    enum { AT_ONCE = 8 };
    for (int first = 0; first < groups; first += AT_ONCE) {
        _Alignas(LINE) float u[AT_ONCE][GROUP], steps[AT_ONCE];
        int count = MIN(AT_ONCE, groups - first);
        for (int g = 0; g < count; g++) prepare_group(x, factor, centre, gains, first + g, u[g]);
        for (int g = 0; g < count; g++) steps[g] = step_for(u[g]);
        for (int g = 0; g < count; g++) store_group(u[g], steps[g], into, (first + g) * into->rows + row);
    }
}

INLINE Ints level_of(Floats x, float inverse, int zero) {
    return nearest(smaller(larger(x * inverse, all(-zero)), all(zero - 1)));
}

/* The scale with the least squared error, of several that clip the extreme more or less. */
INLINE float best_scale(const float *x, int bits) {
    int zero = 1 << (bits - 1);
    float extreme = extreme_of(x);
    if (fabsf(extreme) < 1e-25f) return 0;
    float best = extreme / (1 - zero), best_fit = 0;
    for (int trial = 0; bits < 8 && trial < 12; trial++) {
        float inverse = -zero * (0.96f + 0.1f / (bits - 1) * trial) / extreme;
        Floats products = {0}, squares = {0};
        for (int i = 0; i < GROUP; i += LANES) {
            Floats level = CONVERT(level_of(AT(Floats, x + i), inverse, zero), Floats);
            products += level * AT(Floats, x + i), squares += level * level;
        }
        float product = sum_of(products), scale = product / sum_of(squares);
        if (scale * product > best_fit) best_fit = scale * product, best = scale;
    }
    return best;
}

KERNEL void pack(const float *weights, int groups, int bits, uint8_t *blocks) {
    int zero = 1 << (bits - 1);
    for (int group = 0; group < groups; group++, blocks += block_size(bits)) {
        uint8_t levels[BLOCK], *restrict packed = blocks + 2 * TILE;
        for (int output = 0; output < TILE; output++) {
            float w[GROUP];
            for (int i = 0; i < GROUP; i++) w[i] = weights[(output * groups + group) * GROUP + i] / GROUP;
            turn(w);
            union { float number; uint32_t bits; } scale = {best_scale(w, bits)};
            scale.bits = (scale.bits + 0x8000) & 0xffff0000;
            blocks[2 * output] = scale.bits >> 16 & 0xff, blocks[2 * output + 1] = scale.bits >> 24;
            float inverse = scale.number ? 1 / scale.number : 0;
            int32_t wide[GROUP];
            uint8_t narrow[GROUP];
            for (int i = 0; i < GROUP; i += LANES)
                AT(Ints, wide + i) = level_of(AT(Floats, w + i), inverse, zero) + zero;
            for (int i = 0; i < GROUP; i++) narrow[i] = (uint8_t)wide[i];
            for (int i = 0; i < GROUP; i += 4) memcpy(levels + i * TILE + 4 * output, narrow + i, 4);
        }
        if (bits == 8) memcpy(packed, levels, BLOCK);
        for (int i = 0; bits < 8 && i < BLOCK / 2; i++)
            packed[i] = (uint8_t)((levels[i] & 15) | levels[BLOCK / 2 + i] << 4);
        for (int i = 0; bits == 5 && i < BLOCK / 8; i++) {
            uint8_t fifths = 0;
            UNROLLED for (int j = 0; j < 8; j++) fifths |= (levels[j * BLOCK / 8 + i] >> 4) << j;
            packed[BLOCK / 2 + i] = fifths;
        }
    }
}
