// Matrix products, behind a header that does not need Eigen.
#pragma once

#include <cstdint>

namespace graft {

// c += a * b, for dense row-major matrices: a is m by k, b is k by n.
void MultiplyAdd(const double* a, const double* b, double* c, int64_t m, int64_t k, int64_t n);

}  // namespace graft
