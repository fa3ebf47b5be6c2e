#include "hwy_target.h"

#include <hwy/contrib/dot/dot-inl.h>
#include <hwy/contrib/math/math-inl.h>
// Highway's math routines over arrays: plain, and on 2/3/4-channel interleaved data. L is
// log2(LMUL).
// clang-format off
#define LOOP(K) ScalableTag<T, L> d; for (size_t i = 0; i < n; i += K * Lanes(d))
#define DEF(F) \
  template <class T, int L> void F##1(T *o, const T *p, size_t n) { LOOP(1) StoreU(F(d, LoadU(d, p + i)), d, o + i); } \
  template <class T, int L> void F##2(T *o, const T *p, size_t n) { LOOP(2) { Vec<decltype(d)> a, b; \
    LoadInterleaved2(d, p + i, a, b); auto m = F(d, a); StoreInterleaved2(Mul(m, b), Add(a, m), d, o + i); } } \
  template <class T, int L> void F##3(T *o, const T *p, size_t n) { LOOP(3) { Vec<decltype(d)> a, b, c; \
    LoadInterleaved3(d, p + i, a, b, c); StoreInterleaved3(c, F(d, b), a, d, o + i); } } \
  template <class T, int L> void F##4(T *o, const T *p, size_t n) { LOOP(4) { Vec<decltype(d)> a, b, c, e; \
    LoadInterleaved4(d, p + i, a, b, c, e); StoreInterleaved4(F(d, a), F(d, b), F(d, c), e, d, o + i); } }
#define I(F, T, L) template void F<T, L>(T *, const T *, size_t);
#ifdef __riscv
#define ALL(F) DEF(F) I(F##1, float, 2) I(F##1, double, 3) I(F##2, double, 1) I(F##3, float, 0) I(F##4, float, 1)
#elif defined __aarch64__ || defined __x86_64__
#define ALL(F) DEF(F) I(F##1, double, 0) I(F##2, double, 0) I(F##3, float, 0) I(F##4, float, 0)
#else
#define ALL(F) DEF(F) I(F##3, float, 0)
#endif
ALL(Acos) ALL(Asinh) ALL(Atan) ALL(Cos) ALL(Exp) ALL(Log) ALL(Log1p) ALL(Sin) ALL(Sinh) ALL(Tanh)
    // clang-format on
    float dotf(const float *a, const float *b, size_t n)
{
    return Dot::Compute<0>(ScalableTag<float>(), a, b, n);
}
double dotd(const double *a, const double *b, size_t n)
{
    return Dot::Compute<0>(ScalableTag<double, 1>(), a, b, n);
}
