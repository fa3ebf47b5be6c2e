#include <Eigen/Core>
using namespace Eigen;
// The blocked GEMM micro-kernel alone (Power10 MMA on ppc64le, NEON or SVE on aarch64).
template <class T>
void gebp(T *c, Index ldc, const T *a, const T *b, Index m, Index k, Index n, T alpha)
{
    typedef internal::blas_data_mapper<T, Index, ColMajor> M;
    typedef internal::gebp_traits<T, T> R;
    internal::gebp_kernel<T, T, Index, M, R::mr, R::nr, false, false>()(M(c, ldc), a, b, m, k, n,
                                                                        alpha);
}
#define GEBP(T) template void gebp<T>(T *, Index, const T *, const T *, Index, Index, Index, T);
GEBP(float)
#ifndef EIGEN_ARM64_USE_SVE
GEBP(double) GEBP(std::complex<float>) GEBP(std::complex<double>)
#endif
