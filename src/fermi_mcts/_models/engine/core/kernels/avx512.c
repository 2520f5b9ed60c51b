/* AVX-512 without VNNI, as in Skylake. Four dots of 5-bit levels fit in 16 bits. */
#ifdef __x86_64__
#include <immintrin.h>

#define TARGET "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl"
#define LANES 16
#include "vectors.h"

enum { ROWS = 6, VECTORS = 2, QUERIES = 6, LEVEL_BITS = 5 };

INLINE Ints dot(Ints sums, Ints levels, Ints x) {
    return (Ints)_mm512_add_epi16((__m512i)sums, _mm512_maddubs_epi16((__m512i)levels, (__m512i)x));
}

INLINE Ints widen(Ints sums) { return (Ints)_mm512_madd_epi16((__m512i)sums, _mm512_set1_epi16(1)); }

#include "kernels.h"
DEFINE_KERNELS(avx512);
#endif
