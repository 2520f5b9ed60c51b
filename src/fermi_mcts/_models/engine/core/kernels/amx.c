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

/* A load cannot overlap the product before it, so the levels stay put while the bands pass by.
 * Registers 4 to 7 hold them, 2 and 3 the halves of a band's rows, and 0 and 1 its totals. */
enum { HELD = 2 * LANES };

INLINE void hold_levels(const uint8_t *levels) {
    __asm__("" : : "r"(levels) : "memory"); /* Some compilers do not know that a load reads. */
    _tile_loadd(4, levels, 4 * TILE);
    _tile_loadd(5, levels + 4 * LANES, 4 * TILE);
    _tile_loadd(6, levels + BLOCK / 2, 4 * TILE);
    _tile_loadd(7, levels + BLOCK / 2 + 4 * LANES, 4 * TILE);
}

INLINE void start_band(const int8_t *x) {
    _tile_zero(0);
    _tile_zero(1);
    _tile_loadd(2, x, GROUP);
    _tile_loadd(3, x + GROUP / 2, GROUP);
    _tile_dpbsud(0, 2, 4);
    _tile_dpbsud(1, 2, 5);
    _tile_dpbsud(0, 3, 6);
    _tile_dpbsud(1, 3, 7);
}

INLINE void finish_band(int32_t (*totals)[HELD]) {
    _tile_stored(0, totals[0], sizeof *totals);
    _tile_stored(1, totals[0] + LANES, sizeof *totals);
}

#define HAS_BANDS
#include "kernels.h"
DEFINE_KERNELS(amx);
#endif
