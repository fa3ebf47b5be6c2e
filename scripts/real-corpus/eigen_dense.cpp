// Small dense algebra, as applications write it.
#include <Eigen/Dense>
using namespace Eigen;
void inv4f(Matrix4f &r, const Matrix4f &a)
{
    r = a.inverse();
}
void inv4d(Matrix4d &r, const Matrix4d &a)
{
    r = a.inverse();
}
void mul6(Matrix<double, 6, 6> &r, const Matrix<double, 6, 6> &a, const Matrix<double, 6, 6> &b)
{
    r.noalias() = a.lazyProduct(b);
}
void slerp(Quaternionf &r, const Quaternionf &a, const Quaternionf &b, float t)
{
    r = a.slerp(t, b) * a;
}
void svd3(Matrix3f &r, const Matrix3f &a)
{
    r = JacobiSVD<Matrix3f>(a, ComputeFullU | ComputeFullV).matrixU();
}
void eig3(Matrix3d &r, const Matrix3d &a)
{
    r = SelfAdjointEigenSolver<Matrix3d>().computeDirect(a).eigenvectors();
}
void gemv(VectorXf &r, const MatrixXf &a, const VectorXf &x)
{
    r.noalias() += a * x;
}
void gemvt(VectorXd &r, const MatrixXd &a, const VectorXd &x)
{
    r.noalias() += a.transpose() * x;
}
void act(ArrayXf &r, const ArrayXf &a)
{
    r = a.tanh() + a.exp() * a.log();
}
void cmul(ArrayXcf &r, const ArrayXcf &a, const ArrayXcf &b)
{
    r = a * b.conjugate();
}
