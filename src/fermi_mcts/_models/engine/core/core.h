/* The compiled core: a transformer's forward pass over any set of trie nodes.
 *
 * A row's result depends on that row and its ancestors alone, to the last bit. So no sum may
 * change its order with the number of threads, the other rows, or the slots that they were given.
 *
 * bindings.py mirrors the constants and the public structures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define PUBLIC __declspec(dllexport)
#else
#define PUBLIC __attribute__((visibility("default")))
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(a, b) (((a) + (b) - 1) / (b))
#define ROUND_UP(a, b) (DIVIDE_UP(a, b) * (b))

enum {
    GROUP = 128,          /* Inputs that are turned together, and share a scale. */
    TILE = 64,            /* Outputs that are stored together. */
    BLOCK = GROUP * TILE, /* Weights in one group of one tile. */
    PAGE = 64,            /* Slots whose keys and values are stored together. */
    MOST_ROWS = 128,      /* In one pass. More would not be cheaper for each row. */
    BAND = 16,            /* Rows that a matrix unit reads at once, even past the last. */
    WIDEST_HEAD = 256,
    LINE = 64,            /* Bytes in a line of the cache. */
};

/* Blocks in the order [tile][group]. A block is a bfloat16 scale for each output, then the levels
 * in the order [input / 4][output][input % 4]. A weight is scale * (level - 2^(bits - 1)).
 * With fewer than 8 bits, the low nibbles hold the first half of the levels and the high nibbles
 * the second. Fifth bits follow, with bit j of each byte serving the j-th eighth of the levels. */
typedef struct {
    const uint8_t *blocks;
    const float *bias;
    int32_t tiles, groups, bits;
} Matrix;

static inline size_t block_size(int bits) { return 2 * TILE + BLOCK / 8 * (size_t)bits; }

/* y = weights(u) + up(down(u)), where u is (x - centre) * gains, turned by Hadamard's matrix. */
typedef struct {
    Matrix weights;
    Matrix down, up; /* The adapter's low-rank term, or no tiles. */
    const float *centre, *gains;
    float *observed; /* If set, it receives each x, for calibration. */
} Linear;

typedef struct {
    Linear qkv, o, gate_up, down; /* Each tile of gate_up is half gates and half their values. */
    const float *head_gains;      /* For normalising the heads of queries, then keys. Or null. */
    int32_t rotary;
} Layer;

typedef struct {
    const Layer *layers;
    const double *frequencies;
    int32_t depth, width, heads, key_heads, head_width;
    float epsilon, attention_scale;
} Network;

/* A page is [layer][key head][keys, values], in words that each hold two bfloat16 numbers.
 * Keys are in the order [slot / 16][word][slot % 16], and values in the order [slot][word]. */
typedef struct {
    uint32_t *const *pages;
    const int32_t *parents; /* The slot of each slot's parent, or -1. */
    const int32_t *slots, *positions, *adapted; /* Of each row. Parents come first. */
    float *x; /* Embeddings in, and the last layer's output out. Rows are padded to groups. */
    int32_t rows, capacity;
} Pass;

static inline int head_words(const Network *network) {
    return ROUND_UP(network->head_width, 64) / 2;
}

static inline size_t key_index(int slot, int words) {
    return (size_t)(slot % PAGE / 16) * words * 16 + slot % 16;
}

static inline size_t value_index(int slot, int words) {
    return (size_t)(PAGE + slot % PAGE) * words;
}

/* Rows rounded to 8 bits, in the order [group][row]. */
typedef struct {
    int8_t (*levels)[GROUP]; /* On a cache line, somewhere in `memory`. */
    void *memory;
    float *scales;
    int32_t *totals; /* Of each group's levels. */
    int rows;
} Rounded;

/* All that a few neighbouring queries attend to. A strip is one vector's worth of slots, and a
 * column is a place in the strips laid end to end. */
typedef struct {
    int first, queries, strips, slots; /* Queries are counted row by row, within one key head. */
    const uint32_t **keys;   /* Of each strip, at the first layer and head. */
    uint32_t *seen_by;       /* For each column, a bit for each query that sees it. */
    const uint32_t **values; /* Of each slot, with ancestors before their descendants. */
    int32_t *columns;        /* Of each slot, in the same order. */
} View;

/* The inner loops, compiled once for each instruction set. */
typedef struct {
    const char *name;
    int lanes, queries; /* Floats in a vector, and the most queries in a view. */
    void (*pack)(const float *weights, int groups, int bits, uint8_t *blocks);
    void (*round_row)(const float *x, float factor, const float *centre, const float *gains,
                      int groups, Rounded *into, int row);
    float (*sum_of_squares)(const float *x, int groups);
    void (*multiply)(const Matrix *matrix, int tile, const Rounded *input, float (*sums)[TILE],
                     bool next_follows);
    void (*gate)(const float *gates_and_values, float *out);
    void (*attend)(const View *view, size_t offset, int head_width, const float *const *queries,
                   float *const *out, float *scores);
} Kernels;

const Kernels *find_kernels(const char *name);

bool plan_view(View *view, const Pass *pass, const int *rows, int queries, int lanes, int words);
void free_view(View *view);

/* Threads that take a job's tasks as they come free, so that a slow one holds nobody up. */
typedef struct ThreadPool ThreadPool;
typedef void Task(void *job, int index, int thread);

ThreadPool *pool_start(int threads);
void pool_run(ThreadPool *pool, Task *task, void *job, int count);
void pool_stop(ThreadPool *pool);
