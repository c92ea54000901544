#include "runtime/passes/passes.h"

namespace graft {

void RegisterPasses(Registry& registry) {
  registry.AddPass("remove_dead_nodes", {RemoveDeadNodes});
  registry.AddPass("merge_common_subexpressions", {MergeCommonSubexpressions});
  registry.AddPass("convert_inputs", {ConvertInputs, 2});
  registry.AddPass("convert_outputs", {ConvertOutputs, 1});
}

}  // namespace graft
