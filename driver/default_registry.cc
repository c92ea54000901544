#include "driver/default_registry.h"

#include "runtime/runtime.h"

namespace graft {

std::shared_ptr<const Registry>& DefaultRegistry() {
  static auto registry = std::make_shared<const Registry>(StandardRegistry());
  return registry;
}

}  // namespace graft
