/* Walking the trie, once a pass, to find what each few queries attend to. */
#include <stdlib.h>
#include <string.h>

#include "core.h"

static void add_strip(View *view, const uint32_t *keys, int lanes) {
    memset(view->seen_by + view->strips * lanes, 0, lanes * sizeof *view->seen_by);
    view->keys[view->strips++] = keys;
}

/* Marks a row's ancestors as seen by some queries, and lists those that are new to the view. */
static void add_path(View *view, const Pass *pass, int row, uint32_t queries, int32_t *first_column,
                     int lanes, int words) {
    int shift = __builtin_ctz(lanes), first = view->slots;
    for (int slot = pass->slots[row]; slot >= 0; slot = pass->parents[slot]) {
        const uint32_t *page = pass->pages[slot / PAGE];
        int strip = slot >> shift, lane = slot & (lanes - 1);
        if (first_column[strip] < 0) {
            first_column[strip] = view->strips * lanes;
            add_strip(view, page + key_index(slot - lane, words), lanes);
        }
        int column = first_column[strip] + lane;
        if (!view->seen_by[column]) {
            view->values[view->slots] = page + value_index(slot, words);
            view->columns[view->slots++] = column;
        }
        view->seen_by[column] |= queries;
    }
    for (int i = first, j = view->slots - 1; i < j; i++, j--) {
        const uint32_t *values = view->values[i];
        int32_t column = view->columns[i];
        view->values[i] = view->values[j], view->columns[i] = view->columns[j];
        view->values[j] = values, view->columns[j] = column;
    }
}

/* `rows` holds the row of each query. False if there is no memory. */
bool plan_view(View *view, const Pass *pass, const int *rows, int queries, int lanes, int words) {
    size_t slots = pass->capacity, strips = slots / lanes;
    *view = (View){
        .queries = queries,
        .keys = malloc(strips * sizeof *view->keys),
        .seen_by = malloc(slots * sizeof *view->seen_by),
        .values = malloc(slots * sizeof *view->values),
        .columns = malloc(slots * sizeof *view->columns),
    };
    int32_t *first_column = malloc(strips * sizeof *first_column);
    bool whole = view->keys && view->seen_by && view->values && view->columns && first_column;
    if (whole) {
        memset(first_column, -1, strips * sizeof *first_column);
        uint32_t of_this_row = 0;
        for (int query = 0; query < queries; query++) {
            of_this_row |= 1u << query;
            if (query + 1 < queries && rows[query + 1] == rows[query]) continue;
            add_path(view, pass, rows[query], of_this_row, first_column, lanes, words);
            of_this_row = 0;
        }
        while (view->strips % 4) add_strip(view, view->keys[0], lanes); /* They go in fours. */
    }
    free(first_column);
    return whole;
}

void free_view(View *view) {
    free(view->keys), free(view->seen_by), free(view->values), free(view->columns);
}
