// Moving the constants that a file stores as nodes to its weights.
#include "engine/ir/file_hooks.h"
#include "engine/run/session.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/support.h"

namespace graft {

// A writer leaves a constant where it was read, and puts a new one with the weights.
void ExtractConstants(Session& session, const Pass& pass) {
  Graph& graph = session.graph();
  const FileHooks* format = FileHooks::Of(graph);
  if (format == nullptr) return;
  for (const ValueId constant : format->ConstantsInNodes(graph)) {
    ReplaceConstant(session, pass, constant, [&] {
      const ValueId copy =
          graph.AddConstant(graph.value(constant).region, *graph.constant(constant));
      graph.CopyName(constant, copy);
      return copy;
    });
  }
}

}  // namespace graft
