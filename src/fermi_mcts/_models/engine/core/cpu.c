/* Which kernels this CPU can run. */
#include <string.h>

#include "core.h"

extern const Kernels portable_kernels;

#if defined(__x86_64__)
#include <cpuid.h>

extern const Kernels amx_kernels, avx512vnni_kernels, avx512_kernels, avxvnni_kernels, avx2_kernels;

#if defined(__linux__)
#include <sys/syscall.h>
#include <unistd.h>
/* Linux saves the matrix registers only for a process that has asked: ARCH_REQ_XCOMP_PERM. */
#define MAY_USE_AMX (syscall(SYS_arch_prctl, 0x1023, 18) == 0)
#else
#define MAY_USE_AMX false
#endif

enum { AMX_TILE_AND_INT8 = 3 << 24 };

static int list_vector_kernels(const Kernels **list) {
    unsigned a, b, c, d, saved, more = 0, needed = bit_OSXSAVE | bit_AVX | bit_FMA;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & needed) != needed) return 0;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0)); /* The registers that the system saves. */
    __get_cpuid_count(7, 1, &more, &b, &c, &d);
    if ((saved & 0x6) != 0x6 || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
        return 0;
    needed = bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL;
    bool wide = (saved & 0xe0) == 0xe0 && (b & needed) == needed;
    int count = 0;
    if (wide && (d & AMX_TILE_AND_INT8) == AMX_TILE_AND_INT8 && MAY_USE_AMX) list[count++] = &amx_kernels;
    if (wide && c & bit_AVX512VNNI) list[count++] = &avx512vnni_kernels;
    if (more & bit_AVXVNNI) list[count++] = &avxvnni_kernels;
    if (wide) list[count++] = &avx512_kernels;
    list[count++] = &avx2_kernels;
    return count;
}

#elif defined(__aarch64__)
#if defined(__linux__)
#include <sys/auxv.h>
#define HAS_DOT_PRODUCT (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#elif defined(_WIN32)
#include <windows.h>
#define HAS_DOT_PRODUCT IsProcessorFeaturePresent(PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE)
#elif defined(__APPLE__)
#define HAS_DOT_PRODUCT true
#else
#define HAS_DOT_PRODUCT false
#endif

extern const Kernels dotprod_kernels;

static int list_vector_kernels(const Kernels **list) {
    list[0] = &dotprod_kernels;
    return HAS_DOT_PRODUCT ? 1 : 0;
}

#else
static int list_vector_kernels(const Kernels **list) { return (void)list, 0; }
#endif

static const Kernels *kernels_at(int index) {
    const Kernels *list[6];
    int count = list_vector_kernels(list);
    list[count++] = &portable_kernels;
    return index < count ? list[index] : NULL;
}

/* The fastest come first, and null follows the last. */
PUBLIC const char *core_kernel_name(int index) {
    return kernels_at(index) ? kernels_at(index)->name : NULL;
}

const Kernels *find_kernels(const char *name) {
    int index = 0;
    while (kernels_at(index) && strcmp(kernels_at(index)->name, name)) index++;
    return kernels_at(index);
}
