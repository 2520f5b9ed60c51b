// Times passes on llama.cpp or ik_llama.cpp: peer MODEL.gguf THREADS CONTEXT
// Each line of input is a pass's rows and how many of them need logits. Each of output is seconds.
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "llama.h"

enum { MOST_ROWS = 512 };

static void forget_after(llama_context *context, int position) {
#ifdef IK
    llama_kv_cache_seq_rm(context, 0, position, -1);
#else
    llama_memory_seq_rm(llama_get_memory(context), 0, position, -1);
#endif
}

static double pass(llama_context *context, llama_batch batch, int start, int rows, int logits) {
    batch.n_tokens = rows;
    for (int row = 0; row < rows; row++) {
        batch.token[row] = 1000 + row, batch.pos[row] = start + row;
        batch.n_seq_id[row] = 1, batch.seq_id[row][0] = 0;
        batch.logits[row] = row >= rows - logits;
    }
    auto started = std::chrono::steady_clock::now();
    if (llama_decode(context, batch)) exit(1);
    llama_synchronize(context);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

int main(int, char **arguments) {
    llama_backend_init();
    llama_model_params loading = llama_model_default_params();
#ifdef IK
    loading.repack_tensors = true;  // llama.cpp does so by default.
#endif
    llama_model *model = llama_model_load_from_file(arguments[1], loading);
    llama_context_params settings = llama_context_default_params();
    settings.n_threads = settings.n_threads_batch = atoi(arguments[2]);
    settings.n_ctx = 2 * MOST_ROWS;
    llama_context *context = model ? llama_init_from_model(model, settings) : nullptr;
    if (!context) return 1;
    llama_batch batch = llama_batch_init(MOST_ROWS, 0, 1);
    int start = atoi(arguments[3]);
    pass(context, batch, 0, start, 1);
    for (int rows, logits; scanf("%d %d", &rows, &logits) == 2; forget_after(context, start))
        printf("%f\n", pass(context, batch, start, rows, logits));
}
