#include "runtime/passes/passes.h"

#include "runtime/passes/functions/functions.h"
#include "runtime/passes/precision/precision.h"

namespace graft {

void RegisterPasses(Registry& registry) {
  registry.AddPass("remove_dead_nodes", {RemoveDeadNodes});
  registry.AddPass("merge_common_subexpressions",
                   {.run = MergeCommonSubexpressions, .follow_up = MergeWithTwin});
  registry.AddPass("fold_constant_subgraphs", {FoldConstantSubgraphs});
  registry.AddPass("merge_equal_constants", {MergeEqualConstants});
  registry.AddPass("merge_equal_shape_values", {MergeEqualShapeValues});
  registry.AddPass("extract_constants", {ExtractConstants});
  registry.AddPass("inline_branches", {InlineBranches, 1});
  registry.AddPass("inline_functions", {InlineFunctions});
  registry.AddPass("fold_known_switches", {FoldSwitches});
  registry.AddPass("convert_inputs", {ConvertInputs, 2});
  registry.AddPass("convert_outputs", {ConvertOutputs, 1});
  registry.AddPass("expand_meanings", {.run = ExpandMeanings, .at_node = ExpandMeaningAt});
  registry.AddPass("set_opset", {SetOpset});
  registry.AddPass("raise_opset", {RaiseOpset, 1});
  RegisterPrecisionPasses(registry);
  RegisterFunctionPasses(registry);
}

}  // namespace graft
