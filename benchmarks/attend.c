// Attention for one lane and layer of abreast.py, which defines HEADS, KEY_HEADS and WIDTH.
// Each slot is read once, and only for the rows that see it.
#include <math.h>
#include <stdint.h>
#include <string.h>

static void widen(const uint16_t *bf16, float *restrict out) {
    for (int i = 0; i < KEY_HEADS * WIDTH; i++) {
        uint32_t bits = (uint32_t)bf16[i] << 16;
        memcpy(out + i, &bits, 4);
    }
}

// `pairs` holds (slot, row) for each row that sees a slot, in order of slot.
void attend(const uint16_t *pool, int64_t stride, const int64_t (*pairs)[2], int64_t count,
            int64_t rows, const float (*queries)[HEADS][WIDTH], float (*restrict scores)[HEADS],
            float (*restrict out)[HEADS][WIDTH]) {
    _Alignas(64) float slot[KEY_HEADS][WIDTH];
    float best[rows][HEADS], total[rows][HEADS];
    for (int row = 0; row < rows; row++)
        for (int head = 0; head < HEADS; head++) best[row][head] = -1e30f, total[row][head] = 0;

    for (int64_t n = 0; n < count; n++) {
        int64_t row = pairs[n][1];
        if (!n || pairs[n][0] != pairs[n - 1][0]) widen(pool + pairs[n][0] * stride, slot[0]);
        for (int head = 0; head < HEADS; head++) {
            float dot = 0;
            for (int i = 0; i < WIDTH; i++)
                dot += queries[row][head][i] * slot[head / (HEADS / KEY_HEADS)][i];
            scores[n][head] = dot / sqrtf(WIDTH);
        }
        for (int head = 0; head < HEADS; head++)
            best[row][head] = fmaxf(best[row][head], scores[n][head]);
    }

    memset(out, 0, rows * sizeof *out);
    for (int64_t n = 0; n < count; n++) {
        int64_t row = pairs[n][1];
        if (!n || pairs[n][0] != pairs[n - 1][0])
            widen(pool + pairs[n][0] * stride + KEY_HEADS * WIDTH, slot[0]);
        for (int head = 0; head < HEADS; head++)
            total[row][head] += scores[n][head] = expf(scores[n][head] - best[row][head]);
        for (int head = 0; head < HEADS; head++)
            for (int i = 0; i < WIDTH; i++)
                out[row][head][i] += scores[n][head] * slot[head / (HEADS / KEY_HEADS)][i];
    }

    for (int row = 0; row < rows; row++)
        for (int head = 0; head < HEADS; head++)
            for (int i = 0; i < WIDTH; i++) out[row][head][i] /= total[row][head];
}
