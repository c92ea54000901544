// Why a rule does or does not fire in a graph. The answer is data: tools/explain/text.h words it,
// and tools/explain/picture.h draws it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/run/rewriter.h"
#include "tools/describe/place.h"

namespace graft {

enum class Reason : uint8_t {
  kOperator,     // The node has another operator, or there is no node at all.
  kOperands,     // The node has too many or too few operands, or other outputs.
  kParameter,    // A named argument has another value.
  kUnmentioned,  // The node has an argument that the pattern does not mention.
  kNotConstant,  // A value is computed, or is an input.
  kOverridable,  // An input has a default, which is no constant.
  kLiteral,      // A constant holds another number.
  kBroadcast,    // A literal may widen the result.
  kDiffers,      // A name that is used twice meets two values.
  kVersion,      // The operator means something else in the model's opset.
  kUndeclared,   // The node has the operator's name, but no declaration describes it.
  kNoSibling,    // There is no node for an `also`.
  kOtherUse,     // An inner node has a use that the pattern does not spell out.
  kOtherOutput,  // A root has a used output that the rule does not replace.
  kQuantized,    // The rule skips quantized tensors.
  kFalse,        // A condition is false.
  kRange,        // A condition on a `range` does not hold.
  kUnknown,      // A fact is missing.
  kRefused,      // The rewrite would be invalid.
  kNoChange,     // It would build what it matched.
  kSkipped,      // The run was told to spare a node.
  kOnce,         // A `once` rule built a node of the match.
  kTakenBack,    // It fired, but the cost did not fall.
  kTakenFirst,   // Another rule or a pass removed a node first.
  kTooEarly,     // It matches only after its last phase.
};

// Returns the reason as JSON spells it, such as "other_use".
std::string_view ReasonName(Reason reason);

// Why a rule does not fire at one root. Spans point into the rule's program.
struct Miss {
  struct Note {
    std::string text;
    Span span;               // The source text that the note is about. It may have no file.
    bool is_detail = false;  // It gives a value for the last note that does not.
  };

  const Transform* rule = nullptr;
  Place root;
  Reason reason = Reason::kOperator;
  Span span;  // The part of the rule that failed.
  std::string message;
  std::vector<Note> notes;
  std::string hint;  // What to try, or empty.

  // These ids hold in the graph as it is after so many `rewrites` of the plan.
  int64_t rewrites = 0;
  std::vector<NodeId> matched;
  std::vector<ValueId> at_fault;
};

// The roots at which a rule fails for one reason.
struct MissGroup {
  Miss first;
  std::vector<Place> roots;  // The nearest first, which is that miss's; then in the model's order.
};

struct Firing {
  const Transform* rule;
  Place root;
  int64_t rewrites = 0;  // `matched` holds in the graph after so many rewrites of the plan.
  std::vector<NodeId> matched;
};

struct WhyReport {
  const Transform* subject;
  bool ran = false;  // It ran in the plan. Otherwise `fired` tells where it would fire.
  std::vector<Firing> fired;
  std::vector<MissGroup> misses;     // The misses that got furthest come first.
  std::vector<std::string> remarks;  // These concern no one node: "no node is Relu".
};

struct WhySettings {
  // If the rule is in it, the plan is run, and the rule is judged on the graphs that it meets
  // there. Otherwise it is judged on the graph as it is.
  const Plan* plan = nullptr;
  RewriteOptions rewrite;  // Its gate and input ranges count without a plan too.
  // If it is set, the report has only the attempts at this node, or at what replaces it, and those
  // that reach it.
  NodeId at;
};

// Explains `subject`, which is a rule, or a group or pipeline, which stands for its rules. The
// graph is changed on the way and then restored, so this must not be called from within a run's
// rewrite. It fails only if the plan does.
absl::StatusOr<WhyReport> Why(Graph& graph, const Transform& subject,
                              const WhySettings& options = {});

}  // namespace graft
