#include "runtime/runtime.h"

#include "runtime/builtins/builtins.h"
#include "runtime/ops/ops.h"

namespace graft {

Registry StandardRegistry() {
  Registry registry;
  RegisterArithmetic(registry);
  RegisterListFunctions(registry);
  RegisterTensorFunctions(registry);
  RegisterGraphFunctions(registry);
  RegisterOperators(registry);
  return registry;
}

}  // namespace graft
