#include "runtime/passes/support.h"

#include "engine/eval/interpreter.h"
#include "engine/run/session.h"

namespace graft {

Datum Evaluate(Facts& facts, const DefinedFunction& function, const Datum& argument,
               RegionId region, Builder* builder) {
  Frame frame(function.frame_size);
  frame[0] = argument;
  const int version = facts.graph().VersionOf(facts.graph().dialect(), region);
  return Interpreter(facts, frame, version, builder).Evaluate(*function.body);
}

void ReplaceConstant(Session& session, const Pass& pass, ValueId constant,
                     absl::FunctionRef<ValueId()> make) {
  Graph& graph = session.graph();
  const std::vector<NodeId> users = graph.users(constant).ToVector();
  const auto edit = [&](Builder&) {
    graph.RedirectUses(constant, make());
    graph.EraseConstant(constant);
    return true;
  };
  session.Change(pass, graph.value(constant).region, edit, users);
}

}  // namespace graft
