#include "engine/base/assert.h"

#include <cstdio>
#include <cstdlib>

namespace graft {

void AssertionFailed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "graft: internal error: `%s` does not hold, at %s:%d\n", condition, file,
               line);
  std::abort();
}

}  // namespace graft
