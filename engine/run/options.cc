#include "engine/run/options.h"

#include <cstdlib>

namespace graft {

bool VerifiesByDefault() {
  static const bool kVerifies = std::getenv("GRAFT_VERIFY_GRAPHS") != nullptr;
  return kVerifies;
}

}  // namespace graft
