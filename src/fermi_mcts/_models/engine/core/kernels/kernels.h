/* The last line of each instruction set's file: the shared loops, compiled with its `dot`. */
#include "attention.h"
#include "multiply.h"
#include "rounding.h"

#define DEFINE_KERNELS(name)                                                                 \
    const Kernels name##_kernels = {#name,          LANES,    QUERIES, pack,  round_row,     \
                                    sum_of_squares, multiply, gate,    attend}
