// Shorthands for tests that use the public interface alone. A step that fails throws.
#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "graft/graft.h"

namespace graft::api_testing {

inline RuleSet Rules(const std::string& text, const Hooks& hooks = {}) {
  return RuleSet::Compile({.texts = {{"my.graft", "target onnx\n" + text}}, .hooks = hooks})
      .value();
}

inline const RuleSet& BuiltIn() {
  static const RuleSet kRules = RuleSet::Compile().value();
  return kRules;
}

inline Model Parse(const RuleSet& rules, const std::string& graph) {
  return Model::Parse(rules, "target onnx\n" + graph).value();
}

inline std::string Text(Model& model) { return model.Serialize(Format::kText).value(); }

inline std::vector<std::string> Ops(const std::vector<Node>& nodes) {
  std::vector<std::string> ops;
  for (const Node node : nodes) ops.push_back(node.op());
  return ops;
}

inline std::vector<std::string> Ops(const Model& model) { return Ops(model.graph().nodes()); }

MATCHER_P2(Fails, code, part, "") {
  *result_listener << arg.ToString();
  return arg.code() == code && arg.message().find(part) != absl::string_view::npos;
}

inline auto IsInvalid(const char* part) { return Fails(absl::StatusCode::kInvalidArgument, part); }

}  // namespace graft::api_testing
