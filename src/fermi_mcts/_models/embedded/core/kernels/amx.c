/* AVX-512 with AMX, which multiplies sixteen rows at a time: Intel's Xeons from Sapphire Rapids.
 * Its sums are those of avx512vnni, to the last bit. */
#ifdef __x86_64__
#include <immintrin.h>

#define TARGET "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,amx-tile,amx-int8"
#define LANES 16
#include "vectors.h"

enum { ROWS = 6, VECTORS = 4, QUERIES = 6, LEVEL_BITS = 8 };

INLINE Ints dot(Ints sums, Ints levels, Ints x) {
    return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)levels, (__m512i)x);
}

INLINE Ints widen(Ints sums) { return sums; }

/* Eight registers, each of BAND rows of 64 bytes. The setting belongs to the calling thread. */
INLINE void start_bands(void) {
    static const _Alignas(64) struct {
        uint8_t palette, unused[15];
        uint16_t bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {BAND, BAND, BAND, BAND, BAND, BAND, BAND, BAND}};
    _tile_loadconfig(&shapes);
}

/* Registers 4 and 5 hold the halves of the rows, and 6 and 7 the halves of the levels. */
#define DOT_VECTOR(v)                                                  \
    _tile_zero(v);                                                     \
    _tile_loadd(6, levels + 4 * v * LANES, 4 * TILE);                  \
    _tile_dpbsud(v, 4, 6);                                             \
    _tile_loadd(7, levels + BLOCK / 2 + 4 * v * LANES, 4 * TILE);      \
    _tile_dpbsud(v, 5, 7)

INLINE void start_band(const uint8_t *levels, const int8_t *x) {
    __asm__("" : : "r"(levels) : "memory"); /* Some compilers do not know that a load reads. */
    _tile_loadd(4, x, GROUP);
    _tile_loadd(5, x + GROUP / 2, GROUP);
    DOT_VECTOR(0);
    DOT_VECTOR(1);
    DOT_VECTOR(2);
    DOT_VECTOR(3);
}

INLINE void finish_band(int32_t (*totals)[TILE]) {
    _tile_stored(0, totals[0], sizeof *totals);
    _tile_stored(1, totals[0] + LANES, sizeof *totals);
    _tile_stored(2, totals[0] + 2 * LANES, sizeof *totals);
    _tile_stored(3, totals[0] + 3 * LANES, sizeof *totals);
}

#define HAS_BANDS
#include "kernels.h"
DEFINE_KERNELS(amx);
#endif
