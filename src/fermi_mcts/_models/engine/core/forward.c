/* The layers in order, with each step cut into tasks for the threads. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core.h"

typedef struct {
    const Kernels *kernels;
    ThreadPool *pool;
    int threads;
    Rounded input, low_input;
    float *low, *heads, *mixed, *inner; /* Each has room for MOST_ROWS of the widest rows. */
} Core;

/* A vector that straddles two cache lines is slow. So allocations are a line too long. */
static void *on_a_line(void *memory) { return (void *)ROUND_UP((uintptr_t)memory, LINE); }

/* ---- A linear map ---- */

typedef enum { STORE, ADD, GATE } Ending;

typedef struct {
    Core *core;
    const Linear *linear;
    const float *x;
    int rows;
    int norm_width; /* If not zero, x is first divided by its root mean square. */
    float epsilon;
    const int32_t *adapted; /* Null if no row is. */
    float *y;
    Ending ending;
    const int32_t *chosen; /* The tiles to compute, or null for all. */
    int tiles;
    atomic_int *claimed;
} Product;

/* Floats from one row of outputs to the next. */
static int stride_of(const Matrix *matrix, Ending ending) {
    return ROUND_UP(matrix->tiles * (ending == GATE ? TILE / 2 : TILE), GROUP);
}

static void round_input(void *job, int row, int thread) {
    (void)thread;
    const Product *p = job;
    const Linear *linear = p->linear;
    const Kernels *kernels = p->core->kernels;
    int groups = linear->weights.groups, width = groups * GROUP;
    const float *x = p->x + (size_t)row * width;
    float factor = 1;
    if (p->norm_width) factor /= sqrtf(kernels->sum_of_squares(x, groups) / p->norm_width + p->epsilon);
    kernels->round_row(x, factor, linear->centre, linear->gains, groups, &p->core->input, row);
    for (int i = 0; linear->observed && i < width; i++)
        linear->observed[(size_t)row * width + i] = x[i] * factor;
}

static void start_sums(const Matrix *matrix, int tile, int rows, float (*sums)[TILE]) {
    for (int row = 0; row < rows; row++) memcpy(sums[row], matrix->bias + tile * TILE, sizeof *sums);
}

/* Leaves the rounded down(u) of adapted rows, and zeros for the others. */
static void project_down(const Product *p) {
    Core *core = p->core;
    const Matrix *down = &p->linear->down;
    int stride = stride_of(down, STORE);
    _Alignas(LINE) float sums[MOST_ROWS][TILE];
    memset(core->low, 0, (size_t)p->rows * stride * sizeof(float));
    for (int tile = 0; tile < down->tiles; tile++) {
        start_sums(down, tile, p->rows, sums);
        core->kernels->multiply(down, tile, &core->input, sums, false);
        for (int row = 0; row < p->rows; row++)
            if (p->adapted[row]) memcpy(core->low + row * stride + tile * TILE, sums[row], sizeof *sums);
    }
    for (int row = 0; row < p->rows; row++)
        core->kernels->round_row(core->low + row * stride, 1, NULL, NULL, stride / GROUP,
                                 &core->low_input, row);
}

static void multiply_tile(const Product *p, int tile, bool next_follows) {
    const Kernels *kernels = p->core->kernels;
    const Matrix *weights = &p->linear->weights;
    int stride = stride_of(weights, p->ending);
    _Alignas(LINE) float sums[MOST_ROWS][TILE];
    start_sums(weights, tile, p->rows, sums);
    for (int i = 0; next_follows && i < TILE; i += LINE / sizeof(float))
        __builtin_prefetch(weights->bias + (tile + 1) * TILE + i);
    kernels->multiply(weights, tile, &p->core->input, sums, next_follows);
    if (p->adapted) kernels->multiply(&p->linear->up, tile, &p->core->low_input, sums, next_follows);
    for (int row = 0; row < p->rows; row++) {
        float *y = p->y + (size_t)row * stride;
        if (p->ending == GATE) kernels->gate(sums[row], y + tile * TILE / 2);
        else if (p->ending == STORE) memcpy(y + tile * TILE, sums[row], sizeof *sums);
        else for (int i = 0; i < TILE; i++) y[tile * TILE + i] += sums[row][i];
    }
}

/* A thread claims long stretches at first, which stream well, and then short ones, so that all end
 * together. */
static void multiply_tiles(void *job, int task, int thread) {
    (void)task, (void)thread;
    const Product *p = job;
    for (int index; (index = *p->claimed) < p->tiles;) {
        int end = index + DIVIDE_UP(p->tiles - index, 3 * p->core->threads);
        if (!atomic_compare_exchange_weak(p->claimed, &index, end)) continue;
        for (; index < end; index++) {
            int tile = p->chosen ? p->chosen[index] : index;
            multiply_tile(p, tile, index + 1 < end && (!p->chosen || p->chosen[index + 1] == tile + 1));
        }
    }
}

static void apply(Product p, const Linear *linear, const float *x, float *y, Ending ending) {
    Core *core = p.core;
    atomic_int claimed = 0;
    p.linear = linear, p.x = x, p.y = y, p.ending = ending, p.claimed = &claimed;
    if (!p.chosen) p.tiles = linear->weights.tiles;
    if (!linear->down.tiles) p.adapted = NULL;
    core->input.rows = core->low_input.rows = p.rows;
    pool_run(core->pool, round_input, &p, p.rows);
    if (p.adapted) project_down(&p);
    pool_run(core->pool, multiply_tiles, &p, MIN(core->threads, p.tiles));
}

/* ---- Attention ---- */

typedef struct {
    Core *core;
    const Network *network;
    const Pass *pass;
    int layer, view_count, views_per_task;
    View *views;
    float *scores;                             /* Room for one view's, for each thread. */
    float (*turns)[2][WIDEST_HEAD / 2];        /* Each row's cosines and sines. */
} Attention;

static size_t head_offset(const Attention *a, int key_head) {
    return (size_t)(a->layer * a->network->key_heads + key_head) * 2 * PAGE * head_words(a->network);
}

static float *heads_of(const Attention *a, int row) {
    return a->core->heads + (size_t)row * stride_of(&a->network->layers->qkv.weights, STORE);
}

/* The word is read whole as the second number, so that one is rounded with the first in place. */
static uint32_t pair(const float *two) {
    uint32_t bits[2];
    memcpy(bits, two, sizeof bits);
    uint32_t low = (bits[0] + 0x8000) >> 16, sign = bits[1] & 0x80000000;
    uint32_t size = (bits[1] ^ sign) + 0x8000;
    return sign | (size > low ? size - low : 0) >> 16 << 16 | low;
}

static void normalise_head(float *head, const float *gains, int width, float epsilon) {
    float squares = 0;
    for (int i = 0; i < width; i++) squares += head[i] * head[i];
    float factor = 1 / sqrtf(squares / width + epsilon);
    for (int i = 0; i < width; i++) head[i] *= factor * gains[i];
}

static void rotate_head(float *restrict head, const float *cosines, const float *sines, int half) {
    for (int i = 0; i < half; i++) {
        float first = head[i], second = head[half + i];
        head[i] = first * cosines[i] - second * sines[i];
        head[half + i] = second * cosines[i] + first * sines[i];
    }
}

/* Gives a row's queries and keys their position, and puts its keys and values into its slot. */
static void place_row(void *job, int row, int thread) {
    (void)thread;
    const Attention *a = job;
    const Network *n = a->network;
    const Layer *layer = &n->layers[a->layer];
    int width = n->head_width, words = head_words(n), slot = a->pass->slots[row];
    float *heads = heads_of(a, row);
    for (int h = 0; h < n->heads + n->key_heads; h++) {
        const float *gains = layer->head_gains;
        if (gains) normalise_head(heads + h * width, h < n->heads ? gains : gains + width, width, n->epsilon);
        if (layer->rotary) rotate_head(heads + h * width, a->turns[row][0], a->turns[row][1], width / 2);
    }
    float scale = n->attention_scale;
    for (int i = 0; i < n->heads * width; i++) heads[i] *= scale;
    for (int h = 0; h < n->key_heads; h++) {
        uint32_t *stored = a->pass->pages[slot / PAGE] + head_offset(a, h);
        uint32_t *keys = stored + key_index(slot, words), *values = stored + value_index(slot, words);
        const float *key = heads + (n->heads + h) * width, *value = key + n->key_heads * width;
        for (int i = 0; i < width / 2; i++) keys[16 * i] = pair(key + 2 * i);
        for (int i = 0; i < width / 2; i++) values[i] = pair(value + 2 * i);
    }
}

/* One key head, for several views in turn, which then find its keys and values in the cache. */
static void attend_views(void *job, int task, int thread) {
    const Attention *a = job;
    const Network *n = a->network;
    const Kernels *kernels = a->core->kernels;
    int key_head = task % n->key_heads, first = task / n->key_heads * a->views_per_task;
    int sharing = n->heads / n->key_heads, stride = n->layers->o.weights.groups * GROUP;
    float *scores = (float *)on_a_line(a->scores) + (size_t)thread * kernels->queries * a->pass->capacity;
    for (int v = first; v < MIN(first + a->views_per_task, a->view_count); v++) {
        const float *queries[32];
        float *out[32];
        for (int q = 0; q < a->views[v].queries; q++) {
            int query = a->views[v].first + q, row = query / sharing;
            int start = (key_head * sharing + query % sharing) * n->head_width;
            queries[q] = heads_of(a, row) + start;
            out[q] = a->core->mixed + (size_t)row * stride + start;
        }
        kernels->attend(&a->views[v], head_offset(a, key_head), n->head_width, queries, out, scores);
    }
}

/* What is the same in every layer. False if there is no memory. */
static bool plan_attention(Attention *a) {
    const Network *n = a->network;
    const Kernels *kernels = a->core->kernels;
    int sharing = n->heads / n->key_heads, queries = a->pass->rows * sharing;
    /* A view with part of another row would read all of that row's path too. So a span of whole
     * rows makes one view, or several if even one row has too many queries. */
    int span = sharing * MAX(kernels->queries / sharing, 1), parts = DIVIDE_UP(span, kernels->queries);
    int count = DIVIDE_UP(queries, span) * parts, threads = a->core->threads;
    a->views_per_task = DIVIDE_UP(count, DIVIDE_UP(2 * threads, n->key_heads));
    a->views = calloc(count, sizeof *a->views);
    a->scores = malloc((size_t)threads * kernels->queries * a->pass->capacity * sizeof(float) + LINE);
    a->turns = malloc(a->pass->rows * sizeof *a->turns);
    if (!a->views || !a->scores || !a->turns) return false;
    for (int row = 0; row < a->pass->rows; row++)
        for (int i = 0; i < n->head_width / 2; i++) {
            double angle = a->pass->positions[row] * n->frequencies[i];
            a->turns[row][0][i] = (float)cos(angle), a->turns[row][1][i] = (float)sin(angle);
        }
    for (int v = 0; v < count; v++) {
        int rows[32], first = v * span / parts, size = MIN((v + 1) * span / parts, queries) - first;
        for (int q = 0; q < size; q++) rows[q] = (first + q) / sharing;
        if (!plan_view(&a->views[a->view_count++], a->pass, rows, size, kernels->lanes, head_words(n)))
            return false;
        a->views[v].first = first;
    }
    return true;
}

/* ---- What Python calls. A core serves one call at a time, but for `core_pack`. ---- */

/* False if there is no memory. */
PUBLIC bool core_forward(Core *core, const Network *network, const Pass *pass) {
    Product plain = {.core = core, .rows = pass->rows};
    for (int row = 0; row < pass->rows; row++)
        if (pass->adapted[row]) plain.adapted = pass->adapted;
    Product normed = plain;
    normed.norm_width = network->width, normed.epsilon = network->epsilon;

    Attention a = {.core = core, .network = network, .pass = pass};
    bool planned = plan_attention(&a);
    for (; planned && a.layer < network->depth; a.layer++) {
        const Layer *layer = &network->layers[a.layer];
        apply(normed, &layer->qkv, pass->x, core->heads, STORE);
        pool_run(core->pool, place_row, &a, pass->rows);
        pool_run(core->pool, attend_views, &a,
                 network->key_heads * DIVIDE_UP(a.view_count, a.views_per_task));
        apply(plain, &layer->o, core->mixed, pass->x, ADD);
        apply(normed, &layer->gate_up, pass->x, core->inner, GATE);
        apply(plain, &layer->down, core->inner, pass->x, ADD);
    }
    for (int v = 0; v < a.view_count; v++) free_view(&a.views[v]);
    free(a.views), free(a.scores), free(a.turns);
    return planned;
}

/* One linear map, after a norm unless `norm_width` is zero, for some of its tiles or for all. */
PUBLIC void core_apply(Core *core, const Linear *linear, const float *x, int rows, int norm_width,
                       float epsilon, const int32_t *chosen, int tiles, float *y) {
    Product p = {.core = core, .rows = rows, .norm_width = norm_width, .epsilon = epsilon,
                 .chosen = chosen, .tiles = tiles};
    apply(p, linear, x, y, STORE);
}

/* Turns and rounds whole tiles of weights, which are in the order [output][input]. */
PUBLIC void core_pack(const Core *core, const float *weights, int tiles, int groups, int bits,
                      uint8_t *blocks) {
    for (size_t tile = 0; tile < (size_t)tiles; tile++)
        core->kernels->pack(weights + tile * groups * BLOCK, groups, bits,
                            blocks + tile * groups * block_size(bits));
}

static bool allocate_rounded(Rounded *rounded, size_t groups) {
    rounded->memory = calloc(groups + BAND + 1, sizeof *rounded->levels);
    rounded->levels = on_a_line(rounded->memory);
    rounded->scales = calloc(groups, sizeof *rounded->scales);
    rounded->totals = calloc(groups, sizeof *rounded->totals);
    return rounded->memory && rounded->scales && rounded->totals;
}

PUBLIC void core_close(Core *core) {
    if (core->pool) pool_stop(core->pool);
    free(core->input.memory), free(core->input.scales), free(core->input.totals);
    free(core->low_input.memory), free(core->low_input.scales), free(core->low_input.totals);
    free(core->low), free(core);
}

/* `widest` bounds the floats in any row but the logits. Null if the kernels or memory lack. */
PUBLIC Core *core_open(const char *kernels, int threads, int widest) {
    Core *core = calloc(1, sizeof *core);
    if (!core) return NULL;
    size_t floats = (size_t)MOST_ROWS * ROUND_UP(widest, GROUP);
    core->kernels = find_kernels(kernels);
    core->threads = threads;
    core->pool = pool_start(threads);
    core->low = calloc(4 * floats + LINE, sizeof(float));
    if (!core->kernels || !core->pool || !core->low ||
        !allocate_rounded(&core->input, floats / GROUP) ||
        !allocate_rounded(&core->low_input, floats / GROUP))
        return core_close(core), NULL;
    core->heads = (float *)on_a_line(core->low) + floats;
    core->mixed = core->heads + floats;
    core->inner = core->mixed + floats;
    return core;
}
