/* AVX2 with VNNI: Intel's laptops from Alder Lake. */
#ifdef __x86_64__
#include <immintrin.h>

#define TARGET "avx2,fma,avxvnni"
#define LANES 8
#include "vectors.h"

enum { ROWS = 6, VECTORS = 2, QUERIES = 3, LEVEL_BITS = 8 };

INLINE Ints dot(Ints sums, Ints levels, Ints x) {
    return (Ints)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)levels, (__m256i)x);
}

INLINE Ints widen(Ints sums) { return sums; }

#include "kernels.h"
DEFINE_KERNELS(avxvnni);
#endif
