// Makes sure that Highway compiles for the vector unit that is meant.
#include <hwy/highway.h>
using namespace hwy::HWY_NAMESPACE;
#ifdef __riscv
static_assert(HWY_TARGET == HWY_RVV);
#elif defined __aarch64__ && !defined NEON
static_assert(HWY_TARGET == HWY_SVE2);
#elif defined __AVX512F__
static_assert(HWY_TARGET == HWY_AVX3);
#elif defined __x86_64__
static_assert(HWY_TARGET == HWY_AVX2);
#endif
