/* Stands in for the compiler's header, so that a kernel runs on a CPU that lacks its instructions. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/madd.h>
#include <simde/x86/avx512/maddubs.h>
#include <simde/x86/avx512/set1.h>

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
