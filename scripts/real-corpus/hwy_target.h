// Makes sure that Highway compiles for the vector unit that is meant.
#include <hwy/highway.h>
using namespace hwy::HWY_NAMESPACE;
#ifdef __riscv
static_assert(HWY_TARGET == HWY_RVV);
#elif defined __aarch64__ && !defined NEON
static_assert(HWY_TARGET == HWY_SVE2);
#endif
