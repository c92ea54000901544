#include "runtime/tensor/matrix.h"

#include <Eigen/Core>

namespace graft {

void MultiplyAdd(const double* a, const double* b, double* c, int64_t m, int64_t k, int64_t n) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Operand = Eigen::Map<const Matrix>;
  Eigen::Map<Matrix>(c, m, n).noalias() += Operand(a, m, k) * Operand(b, k, n);
}

}  // namespace graft
