// Compiling rules.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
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
  // With `dialects`, this saves more time: all the built-in rules, groups and pipelines that runs
  // will name, such as "default". Only what these or the sources use is then compiled, so no run
  // can have a back end, an opset or `float16`, and an opt-in member must be named to be there. If
  // a name or a dialect is unknown, all is compiled, and it is for the run to say what is wrong.
  std::optional<std::vector<std::string>> names = {};
};

// An error in a rule file.
struct Diagnostic {
  std::string file;
  int line = 0;  // It counts from 1, and is 0 if the error has no place, as when a file is missing.
  int column = 0;  // It counts characters in the same way.
  std::string message;
  std::string excerpt;  // The source line and its underline, each with a line end.
};

// A part of a rule file.
struct SourceText {
  std::string file;
  int line = 0;
  int column = 0;
  std::string text;
};

// Returns whether the error's message is made of diagnostics, each of which names its own file.
bool HoldsDiagnostics(const absl::Status& status);

// Dialects, rules and hooks, checked and compiled. It never changes, so any number of threads can
// use it at once, each on its own models. Copies share their content, which each model keeps alive.
class RuleSet {
 public:
  // On failure the message holds all the errors, and `diagnostics`, unless null, is set to them.
  static absl::StatusOr<RuleSet> Compile(const RuleSources& sources = {},
                                         std::vector<Diagnostic>* diagnostics = nullptr);

  // Returns the files that were read, with those in folders and those that were imported.
  std::vector<std::string> files() const;

  // A member of a pipeline that runs only if ApplyOptions::enable names it.
  struct OptIn {
    std::string name;
    std::string needs;  // The opt-in pipeline that it is a part of, if any.
  };
  // Returns each opt-in member of the pipeline and of those within it, sorted by name.
  std::vector<OptIn> OptIns(std::string_view pipeline) const;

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
