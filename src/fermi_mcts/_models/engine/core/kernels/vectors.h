/* Vectors of LANES numbers, in the compiler's own notation, for the instruction set TARGET. */
#include <math.h>
#include <string.h>

#include "../core.h"

#if defined(TARGET) && !defined(EMULATED)
#define KERNEL static __attribute__((target(TARGET)))
#else
#define KERNEL static
#endif
#define INLINE KERNEL inline __attribute__((always_inline))
#define ROLLED _Pragma("GCC unroll 1")
#define UNROLLED _Pragma("GCC unroll 16")

#define VECTOR(type, size) type __attribute__((vector_size(size), aligned(1), may_alias))
typedef VECTOR(float, 4 * LANES) Floats;
typedef VECTOR(int32_t, 4 * LANES) Ints;
typedef VECTOR(uint32_t, 4 * LANES) Words;
typedef VECTOR(uint16_t, 2 * LANES) Halves;
typedef VECTOR(int64_t, 8 * LANES) Longs;

#define AT(Type, address) (*(Type *)(address))
#define CONVERT __builtin_convertvector

/* Calls `function(n, ...)` with n, from 1 to `most`, as a constant, so that its loops unroll. */
#define WITH_CONSTANT(n, most, function, ...)                \
    switch (n) {                                             \
        case 1: function(1, __VA_ARGS__); break;             \
        case 2: function(MIN(2, most), __VA_ARGS__); break;  \
        case 3: function(MIN(3, most), __VA_ARGS__); break;  \
        case 4: function(MIN(4, most), __VA_ARGS__); break;  \
        case 5: function(MIN(5, most), __VA_ARGS__); break;  \
        default: function(MIN(6, most), __VA_ARGS__); break; \
    }

INLINE Floats all(float x) { return x - (Floats){0}; }

INLINE Floats choose(Ints mask, Floats yes, Floats no) {
    return (Floats)((mask & (Ints)yes) | (~mask & (Ints)no));
}

INLINE Floats larger(Floats a, Floats b) { return choose(a > b, a, b); }

INLINE Floats smaller(Floats a, Floats b) { return choose(a < b, a, b); }

/* Adding 1.5 * 2^23 leaves no room for a fraction, and the integer in the low bits. */
#define NO_FRACTION 0x1.8p23f

INLINE Ints nearest(Floats x) { return (Ints)(x + NO_FRACTION) - 0x4b400000; }

INLINE float sum_of(Floats x) {
    float lanes[LANES];
    AT(Floats, lanes) = x;
    UNROLLED for (int half = LANES / 2; half; half /= 2)
        UNROLLED for (int i = 0; i < half; i++) lanes[i] += lanes[half + i];
    return lanes[0];
}

INLINE float largest_of(Floats x) {
    float lanes[LANES];
    AT(Floats, lanes) = x;
    UNROLLED for (int half = LANES / 2; half; half /= 2)
        UNROLLED for (int i = 0; i < half; i++)
            lanes[i] = lanes[i] > lanes[half + i] ? lanes[i] : lanes[half + i];
    return lanes[0];
}

/* To within 4 parts in a million, for x up to 60. It levels off below -60, short of subnormals. */
INLINE Floats exponential(Floats x) {
    x = larger(x, all(-60));
    Ints twos = nearest(x * 1.44269504f);
    Floats r = x - CONVERT(twos, Floats) * 0.69314718f;
    Floats series = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120)))));
    return (Floats)((Words)series + ((Words)twos << 23));
}
