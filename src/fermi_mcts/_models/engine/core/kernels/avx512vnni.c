/* AVX-512 with VNNI: Intel from Cascade Lake and Ice Lake, AMD from Zen 4. */
#ifdef __x86_64__
#include <immintrin.h>

#define TARGET "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni"
#define LANES 16
#include "vectors.h"

enum { ROWS = 6, VECTORS = 4, QUERIES = 6, LEVEL_BITS = 8 };

INLINE Ints dot(Ints sums, Ints levels, Ints x) {
    return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)levels, (__m512i)x);
}

INLINE Ints widen(Ints sums) { return sums; }

#include "kernels.h"
DEFINE_KERNELS(avx512vnni);
#endif
