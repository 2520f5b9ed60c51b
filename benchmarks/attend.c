// Attention for one lane and layer of abreast.py, which defines HEADS, KEY_HEADS and WIDTH.
// Each slot is read once, and only for the rows that see it.
#include <math.h>
#include <stdint.h>
#include <string.h>

// A row, and a slot that it sees: its keys and values in layer 0, and the bytes to the next layer.
struct sight {
    const char *slot;
    int64_t stride, row;
};

// The slot's keys (half 0) or values (half 1), from bf16.
static void widen(const struct sight *sight, int64_t layer, int half, float *restrict out) {
    const uint16_t *bf16 = (const uint16_t *)(sight->slot + layer * sight->stride);
    for (int i = 0; i < KEY_HEADS * WIDTH; i++) {
        uint32_t bits = (uint32_t)bf16[half * KEY_HEADS * WIDTH + i] << 16;
        memcpy(out + i, &bits, 4);
    }
}

// The sights of one slot stand together.
void attend(const struct sight *sights, int64_t count, int64_t layer, int64_t rows,
            const float (*queries)[HEADS][WIDTH], float (*restrict scores)[HEADS],
            float (*restrict out)[HEADS][WIDTH]) {
    _Alignas(64) float slot[KEY_HEADS][WIDTH];
    float best[rows][HEADS], total[rows][HEADS];
    for (int row = 0; row < rows; row++)
        for (int head = 0; head < HEADS; head++) best[row][head] = -1e30f, total[row][head] = 0;

    for (int64_t n = 0; n < count; n++) {
        int64_t row = sights[n].row;
        if (!n || sights[n].slot != sights[n - 1].slot) widen(sights + n, layer, 0, slot[0]);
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
        int64_t row = sights[n].row;
        if (!n || sights[n].slot != sights[n - 1].slot) widen(sights + n, layer, 1, slot[0]);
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
