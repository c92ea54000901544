#include "runtime/ops/ops.h"

namespace graft {

void RegisterOperators(Registry& registry) {
  OpHooks& identity = registry.ForOp("onnx.Identity");
  identity.infer = [](const OpView& view, std::vector<Type>& types) {
    types[0] = view.type(0);
    return absl::OkStatus();
  };
  identity.kernel = [](const OpView& view, std::span<const Type>) {
    return std::vector{*view.constant(0)};
  };
}

}  // namespace graft
