/* Runs the core where Python cannot follow: under a sanitiser, or on an emulated CPU.
 * It reads a network of one layer, as test_kernels.py writes it, and writes what it computed. */
#include <stdio.h>
#include <string.h>

#include "threads.c"
#include "forward.c"
#include "view.c"

#ifdef EMULATED
extern const Kernels EMULATED;
const Kernels *find_kernels(const char *name) { return (void)name, &EMULATED; }
#else
#include "cpu.c"
#endif

/* Each array has an allocation of its own, so that the sanitiser knows where it ends. */
static void *take(size_t words) {
    void *array = malloc(4 * words);
    if (fread(array, 4, words, stdin) != words) abort();
    return array;
}

static int number(void) { return *(int32_t *)take(1); }

static Matrix take_matrix(Core *core) {
    int tiles = number(), groups = number(), bits = number();
    size_t size = tiles * groups * block_size(bits);
    uint8_t *blocks = malloc(size);
    core_pack(core, take(tiles * groups * BLOCK), tiles, groups, bits, blocks);
    fwrite(blocks, 1, size, stdout);
    return (Matrix){blocks, take(tiles * TILE), tiles, groups, bits};
}

static Linear take_linear(Core *core) {
    Linear linear = {.weights = take_matrix(core)};
    linear.down = take_matrix(core), linear.up = take_matrix(core);
    linear.centre = take(linear.weights.groups * GROUP);
    linear.gains = take(linear.weights.groups * GROUP);
    return linear;
}

int main(int count, char **arguments) {
    Core *core = core_open(arguments[count - 1], 3, number());
    Layer layer = {.rotary = 1};
    Network network = {.layers = &layer, .depth = 1, .epsilon = 1e-5f, .attention_scale = 0.3f};
    network.width = number(), network.heads = number();
    network.key_heads = number(), network.head_width = number();
    network.frequencies = take(network.head_width);
    layer.head_gains = take(2 * network.head_width);
    layer.qkv = take_linear(core), layer.o = take_linear(core);
    layer.gate_up = take_linear(core), layer.down = take_linear(core);

    int pages = number(), width = ROUND_UP(network.width, GROUP);
    uint32_t **table = malloc(pages * sizeof *table);
    for (int page = 0; page < pages; page++)
        table[page] = calloc(network.key_heads * 2 * PAGE * head_words(&network), 4);
    Pass pass = {.pages = table, .capacity = pages * PAGE, .parents = take(pages * PAGE)};
    while ((pass.rows = number())) {
        pass.slots = take(pass.rows), pass.positions = take(pass.rows);
        pass.adapted = take(pass.rows), pass.x = take(pass.rows * width);
        size_t outputs = pass.rows * stride_of(&layer.qkv.weights, STORE);
        float *product = calloc(outputs, sizeof(float));
        core_apply(core, &layer.qkv, pass.x, pass.rows, 0, 0, NULL, 0, product);
        fwrite(product, sizeof(float), outputs, stdout);
        if (!core_forward(core, &network, &pass)) abort();
        fwrite(pass.x, sizeof(float), pass.rows * width, stdout);
    }
    core_close(core);
}
