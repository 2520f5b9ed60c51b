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

/* From here on a lane is an output, and `w` holds a vector for each input of a group. */

INLINE Floats level_of(Floats w, Floats inverse, int zero) {
    return smaller(larger(w * inverse, all(-zero)), all(zero - 1)) + NO_FRACTION - NO_FRACTION;
}

/* The weight that is farthest from zero. */
INLINE Floats extreme_of(const Floats *w) {
    Floats high = {0}, low = {0};
    for (int i = 0; i < GROUP; i++) high = larger(high, w[i]), low = smaller(low, w[i]);
    return choose(high > -low, high, low);
}

/* The scale with the least squared error, of several that clip the extreme more or less. */
INLINE Floats best_scale(const Floats *w, int bits) {
    int zero = 1 << (bits - 1);
    Floats extreme = extreme_of(w), best = extreme / (float)(1 - zero), best_fit = {0};
    for (int trial = 0; bits < 8 && trial < 12; trial++) {
        Floats inverse = -zero * (0.96f + 0.1f / (bits - 1) * trial) / extreme;
        Floats products[LANES], squares = {0};
        ROLLED for (int first = 0; first < LANES; first++) { /* Short sums do not wait for each other. */
            Floats product = {0}, square = {0};
            UNROLLED for (int i = first; i < first + GROUP; i += LANES) {
                Floats level = level_of(w[i], inverse, zero);
                product += level * w[i], square += level * level;
            }
            products[first] = product, squares += square;
        }
        for (int half = LANES / 2; half; half /= 2)
            for (int i = 0; i < half; i++) products[i] += products[half + i];
        Floats scale = products[0] / squares, fit = scale * products[0];
        best = choose(fit > best_fit, scale, best), best_fit = larger(fit, best_fit);
    }
    return choose(larger(extreme, -extreme) < 1e-25f, all(0), best);
}

INLINE void round_outputs(const Floats *w, int bits, uint8_t *scales, uint8_t *levels) {
    int zero = 1 << (bits - 1);
    Words halves = ((Words)best_scale(w, bits) + 0x8000) >> 16;
    AT(Halves, scales) = CONVERT(halves, Halves);
    Floats scale = (Floats)(halves << 16), inverse = choose(scale != 0, 1 / scale, all(0));
    for (int i = 0; i < GROUP; i += 4) {
        Words four = {0};
        UNROLLED for (int j = 0; j < 4; j++)
            four |= (Words)(nearest(level_of(w[i + j], inverse, zero)) + zero) << 8 * j;
        AT(Words, levels + i * TILE) = four;
    }
}

KERNEL void pack(const float *weights, int groups, int bits, uint8_t *blocks) {
    for (int group = 0; group < groups; group++, blocks += block_size(bits)) {
        uint8_t levels[BLOCK], *restrict packed = blocks + 2 * TILE;
        for (int output = 0; output < TILE; output += LANES) {
            _Alignas(LINE) float w[GROUP], across[GROUP][LANES];
            for (int lane = 0; lane < LANES; lane++) {
                const float *given = weights + ((output + lane) * groups + group) * GROUP;
                for (int i = 0; i < GROUP; i++) w[i] = given[i] / GROUP;
                turn(w);
                UNROLLED for (int i = 0; i < GROUP; i++) across[i][lane] = w[i];
            }
            round_outputs((Floats *)across, bits, blocks + 2 * output, levels + 4 * output);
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
