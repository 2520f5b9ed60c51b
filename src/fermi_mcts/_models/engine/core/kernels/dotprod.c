/* Arm's dot product: Apple's M series, Snapdragon, Graviton 2, Raspberry Pi 5. */
#ifdef __aarch64__
#include <arm_neon.h>

#define TARGET "dotprod"
#define LANES 4
#include "vectors.h"

enum { ROWS = 6, VECTORS = 4, QUERIES = 6, LEVEL_BITS = 7 };

INLINE Ints dot(Ints sums, Ints levels, Ints x) {
    return (Ints)vdotq_s32((int32x4_t)sums, (int8x16_t)levels, (int8x16_t)x);
}

INLINE Ints widen(Ints sums) { return sums; }

#include "kernels.h"
DEFINE_KERNELS(dotprod);
#endif
