// Compiling rules.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/hooks.h"

namespace graft_v1 {

// What is compiled beside the built-in dialects and rules.
struct RuleSources {
  // A file that is not on disk. Diagnostics and `import` know it by its name.
  struct Text {
    std::string name;
    std::string text;
  };

  std::vector<std::string> files = {};  // A folder stands for the .graft files in and below it.
  std::vector<Text> texts = {};         // They come after the files.
  Hooks hooks = {};
  // The dialects of the models to come, such as "onnx". If there are any, compiling saves time by
  // leaving out the built-in dialects and rules that neither these nor the sources need.
  std::vector<std::string> dialects = {};
};

// An error in a rule file.
struct Diagnostic {
  std::string file;
  int line = 0;    // From 1, or 0 if the error has no place, as when a file is missing.
  int column = 0;  // Likewise, in characters.
  std::string message;
  std::string excerpt;  // The source line and its underline, each with a line end.
};

// Dialects, rules and hooks, checked and compiled. It never changes, so any number of threads can
// use it at once, each on its own models. Copies share their content, which each model keeps alive.
class RuleSet {
 public:
  // On failure the message holds all the errors, and `diagnostics`, unless null, is set to them.
  static absl::StatusOr<RuleSet> Compile(const RuleSources& sources = {},
                                         std::vector<Diagnostic>* diagnostics = nullptr);

  // There is no empty rule set to leave behind, so moving copies.
  RuleSet(const RuleSet&) = default;
  RuleSet& operator=(const RuleSet&) = default;

 private:
  friend Bridge;
  struct Rep;
  explicit RuleSet(std::shared_ptr<const Rep> rep) : rep_(std::move(rep)) {}
  std::shared_ptr<const Rep> rep_;
};

}  // namespace graft_v1
