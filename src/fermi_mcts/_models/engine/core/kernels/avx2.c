/* AVX2: Intel from Haswell, AMD from Zen. Four dots of 5-bit levels fit in 16 bits. */
#ifdef __x86_64__
#include <immintrin.h>

#define TARGET "avx2,fma"
#define LANES 8
#include "vectors.h"

enum { ROWS = 3, VECTORS = 2, QUERIES = 3, LEVEL_BITS = 5 };

INLINE Ints dot(Ints sums, Ints levels, Ints x) {
    sums = (Ints)_mm256_add_epi16((__m256i)sums, _mm256_maddubs_epi16((__m256i)levels, (__m256i)x));
#ifndef EMULATED
    __asm__("" : "+x"(sums)); /* Or the compiler adds in another order, and runs out of registers. */
#endif
    return sums;
}

INLINE Ints widen(Ints sums) { return (Ints)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1)); }

#include "kernels.h"
DEFINE_KERNELS(avx2);
#endif
