#include "engine/eval/declaration_interpreter.h"

#include "engine/base/cause.h"
#include "engine/eval/builder.h"
#include "engine/eval/interpreter.h"

namespace graft {
namespace {

class ByInterpreter final : public DeclarationEvaluator {
 public:
  Datum Evaluate(Facts& facts, const Instance& node, const Expr& expr) const override {
    Frame frame(node.op->frame_size);
    return Interpreter(facts, frame, node.version, nullptr, &node).Evaluate(expr);
  }

  absl::StatusOr<std::vector<ValueId>> BuildMeaning(Facts& facts, const Instance& node,
                                                    const OpDef* activation,
                                                    bool may_be_unknown) const override {
    Builder builder(facts, Builder::kAnyDialect);
    builder.Start(Graph::kMain, 0);
    Frame frame(node.op->frame_size);
    Datum result;
    if (node.op->meaning != nullptr)
      result = Interpreter(facts, frame, node.version, &builder, &node).Evaluate(*node.op->meaning);
    if (may_be_unknown && (result.is_none() || result.is_unknown())) {
      builder.ClearRefusal();
      result = Datum::Of(facts.graph().AddInput(Graph::kMain, "", Type()));
    }
    if (result.is_none()) return Unsupported("graft cannot evaluate this ", node.op->name);
    if (activation != nullptr && !result.is_unknown())
      result = builder.Build({.op = activation, .operands = {result}});
    if (absl::IsInvalidArgument(builder.refusal())) {
      if (node.op->meaning == nullptr) return builder.refusal();
      return WithCause(Cause::kMeaning, Invalid("in the `means` clause of ", node.op->name, ", ",
                                                builder.refusal().message()));
    }
    if (result.is_unknown())
      return Unsupported("the meaning of ", node.op->name, " is unknown: ", result.text());
    std::vector<ValueId> results;
    for (const Datum& item : builder.Results(result)) {
      GRAFT_ASSIGN(results.emplace_back(), builder.Materialize(item, DType::kUnknown));
    }
    return results;
  }
};

}  // namespace

const DeclarationEvaluator& DeclarationInterpreter() {
  static const ByInterpreter kInterpreter;
  return kInterpreter;
}

}  // namespace graft
