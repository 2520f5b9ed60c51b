/* Any other CPU, in whatever vectors the compiler finds. Four dots of 5-bit levels fit in 16 bits. */
#define LANES 4
#include "vectors.h"

enum { ROWS = 4, VECTORS = 2, QUERIES = 3, LEVEL_BITS = 5 };

typedef VECTOR(int16_t, 4 * LANES) Shorts;
typedef VECTOR(uint16_t, 4 * LANES) Pairs;

INLINE Ints dot(Ints sums, Ints levels, Ints x) {
    Shorts even = ((Shorts)levels & 0xff) * ((Shorts)((Pairs)x << 8) >> 8);
    Shorts odd = ((Shorts)levels >> 8) * ((Shorts)x >> 8);
    return (Ints)((Shorts)sums + even + odd);
}

INLINE Ints widen(Ints sums) { return ((Ints)((Words)sums << 16) >> 16) + (sums >> 16); }

#include "kernels.h"
DEFINE_KERNELS(portable);
