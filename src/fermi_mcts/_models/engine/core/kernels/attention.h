/* Attention for up to QUERIES queries of one key head, which read each key and value together.
 * What a query does not see gets a weight of exactly zero, and so changes none of its sums. */

INLINE Floats first_of(Words pairs) { return (Floats)(pairs << 16); }

INLINE Floats second_of(Words pairs) { return (Floats)pairs; }

INLINE void score(int count, const View *view, size_t offset, int width, const float *const *queries,
                  float *scores) {
    int columns = view->strips * LANES;
    for (int strip = 0; strip < view->strips; strip += 4) {
        const uint32_t *const *keys = view->keys + strip;
        const uint32_t *const *next = strip + 4 < view->strips ? keys + 4 : keys;
        Floats sums[QUERIES][4] = {0};
        for (int word = 0; word < width / 2; word++) {
            Words pairs[4];
            UNROLLED for (int s = 0; s < 4; s++) {
                pairs[s] = AT(Words, keys[s] + offset + 16 * word);
                __builtin_prefetch(next[s] + offset + 16 * word);
            }
            UNROLLED for (int q = 0; q < count; q++)
                UNROLLED for (int s = 0; s < 4; s++) sums[q][s] += second_of(pairs[s]) * queries[q][2 * word + 1];
            UNROLLED for (int q = 0; q < count; q++)
                UNROLLED for (int s = 0; s < 4; s++) sums[q][s] += first_of(pairs[s]) * queries[q][2 * word];
        }
        UNROLLED for (int q = 0; q < count; q++)
            UNROLLED for (int s = 0; s < 4; s++) AT(Floats, scores + q * columns + (strip + s) * LANES) = sums[q][s];
    }
}

/* Turns scores into weights, and returns their sum. That is taken in fixed point, where the order
 * of the columns makes no difference. */
INLINE float weigh(const View *view, int query, float *scores) {
    int columns = view->strips * LANES;
    Floats highest = all(-INFINITY);
    for (int i = 0; i < columns; i += LANES) {
        Ints seen = (AT(Words, view->seen_by + i) & 1u << query) != 0;
        AT(Floats, scores + i) = choose(seen, AT(Floats, scores + i), all(-INFINITY));
        highest = larger(highest, AT(Floats, scores + i));
    }
    float top = largest_of(highest);
    Longs sums = {0};
    for (int i = 0; i < columns; i += LANES) {
        Floats x = AT(Floats, scores + i) - top, weight = choose(x > -30, exponential(x), all(0));
        AT(Floats, scores + i) = weight;
        sums += CONVERT(CONVERT(weight * 0x1p30f, Ints), Longs);
    }
    int64_t sum = 0;
    for (int i = 0; i < LANES; i++) sum += sums[i];
    return (float)sum * 0x1p-30f;
}

INLINE void mix(int count, const View *view, size_t offset, int width, const float *weights,
                const float *totals, float *const *out) {
    int columns = view->strips * LANES;
    for (int word = 0; word < width / 2; word += 2 * LANES) {
        Floats sums[QUERIES][4] = {0};
        for (int i = 0; i < view->slots; i++) {
            const uint32_t *values = view->values[i] + offset + word;
            const uint32_t *later = view->values[MIN(i + 64, view->slots - 1)] + offset + word;
            __builtin_prefetch(later), __builtin_prefetch(later + LANES);
            Words low = AT(Words, values), high = AT(Words, values + LANES);
            Floats parts[4] = {first_of(low), second_of(low), first_of(high), second_of(high)};
            const float *weight = weights + view->columns[i];
            UNROLLED for (int q = 0; q < count; q++)
                UNROLLED for (int p = 0; p < 4; p++) sums[q][p] += parts[p] * weight[q * columns];
        }
        UNROLLED for (int q = 0; q < count; q++) {
            float firsts[2 * LANES], seconds[2 * LANES], mixed[4 * LANES], share = 1 / totals[q];
            AT(Floats, firsts) = sums[q][0], AT(Floats, firsts + LANES) = sums[q][2];
            AT(Floats, seconds) = sums[q][1], AT(Floats, seconds + LANES) = sums[q][3];
            for (int i = 0; i < 2 * LANES; i++)
                mixed[2 * i] = firsts[i] * share, mixed[2 * i + 1] = seconds[i] * share;
            memcpy(out[q] + 2 * word, mixed, MIN(4 * LANES, width - 2 * word) * sizeof(float));
        }
    }
}

KERNEL void attend(const View *view, size_t offset, int width, const float *const *queries,
                   float *const *out, float *scores) {
    float totals[QUERIES];
    WITH_CONSTANT(view->queries, QUERIES, score, view, offset, width, queries, scores);
    for (int q = 0; q < view->queries; q++) totals[q] = weigh(view, q, scores + q * view->strips * LANES);
    WITH_CONSTANT(view->queries, QUERIES, mix, view, offset, width, scores, totals, out);
}
