#include "engine/run/shortcut.h"

namespace graft {

using Kind = Datum::Kind;
using ParamTest = Shortcut::ParamTest;

inline ShortcutRunner::Outcome ShortcutRunner::MatchCalls(const Shortcut& shortcut, NodeId root) {
  const RegionId region = graph_.node(root).region;
  if (graph_.node(root).num_outputs != 1) return kAskBinder;
  registers_[0] = graph_.output(root, 0);
  size_t used = 1;
  matched_.resize(shortcut.calls.size());
  Matched* match = matched_.data();
  for (const Shortcut::Call& call : shortcut.calls) {
    const ValueId id = registers_[call.result];
    const Value& value = graph_.value(id);
    if (!value.producer || graph_.node(value.producer).op != call.op) return kNoMatch;
    const Node& node = graph_.node(value.producer);
    if (value.kind != ValueKind::kResult || value.region != region || node.num_outputs != 1 ||
        node.num_operands != call.num_operands ||
        (!call.shared && graph_.use(value.first_use).next)) {
      return kAskBinder;
    }
    for (uint32_t i = 0; i < call.num_operands; ++i) {
      const ValueId operand = graph_.use(UseId(node.first_use + i)).value;
      if (!operand) return kAskBinder;
      registers_[used++] = operand;
    }
    *match++ = {id, value.producer, call.result == 0 ? UseId() : value.first_use, call.shared};
  }
  used_ = used;
  return kMatch;
}

inline ShortcutRunner::Outcome ShortcutRunner::Test(const ParamTest& test) const {
  const Datum& stored = ParamAt(test.place);
  if (stored.Is(Kind::kInt)) {
    if (test.kind == ParamTest::kInt) return stored.as_int() == test.number ? kMatch : kNoMatch;
    if (test.kind == ParamTest::kSame && ParamAt(test.other).Is(Kind::kInt))
      return stored.as_int() == ParamAt(test.other).as_int() ? kMatch : kNoMatch;
  }
  const bool passes = test.kind == ParamTest::kAbsent     ? stored.is_none()
                      : test.kind == ParamTest::kReadable ? !stored.Is(Kind::kOpaque)
                      : test.kind == ParamTest::kLiteral  ? stored == *test.literal
                                                          : false;
  return passes ? kMatch : kAskBinder;
}

ShortcutRunner::Outcome ShortcutRunner::Match(const Shortcut& shortcut, NodeId root) {
  const auto failed = [&](Outcome outcome) { return shortcut.has_choices ? kAskBinder : outcome; };
  if (const Outcome outcome = MatchCalls(shortcut, root); outcome != kMatch) return failed(outcome);
  for (const ParamTest& test : shortcut.tests) {
    if (const Outcome outcome = Test(test); outcome != kMatch) return failed(outcome);
  }
  for (const auto [a, b] : shortcut.sames) {
    // Two constants may be equal.
    if (registers_[a] != registers_[b])
      return failed(graph_.constant(registers_[a]) != nullptr ? kAskBinder : kNoMatch);
  }
  return kMatch;
}

ValueId ShortcutRunner::Build(const Shortcut& shortcut) {
  for (const Shortcut::Build& build : shortcut.builds) {
    std::array<ValueId, Shortcut::kMaxOperands> operands;
    for (size_t i = 0; i < build.num_operands; ++i) operands[i] = registers_[build.operands[i]];
    std::span<const Datum> params = build.params;
    if (!build.copies.empty()) {
      params_.assign(params.begin(), params.end());
      params = params_;
    }
    for (const auto [from, to] : build.copies) {
      const NodeId node = matched_[from.call].node;
      const Datum arg = facts_.Arg(node, graph_.op(node).num_operands + from.param);
      if (arg.is_none() || arg.Is(Kind::kRegion) || arg.Is(Kind::kTensor)) return {};
      const absl::StatusOr<Datum> held = CoerceArg(build.op->param(to), arg);
      if (!held.ok()) return {};
      params_[to] = *held;
    }
    const NodeId node = builder_.AddPlain(*build.op, {operands.data(), build.num_operands}, params);
    if (!node) return {};
    registers_[used_++] = graph_.output(node, 0);
  }
  return registers_[shortcut.replacement];
}

}  // namespace graft
