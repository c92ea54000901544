// What a document's rules do to the user's model, in the run that `graft apply --rules` would make.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/model.h"
#include "driver/run.h"
#include "tools/explain/why.h"
#include "tools/lsp/analysis/problems.h"

namespace graft::lsp {

class ModelRun {
 public:
  // Reads the model that the settings name.
  static absl::StatusOr<std::unique_ptr<ModelRun>> Open(const Workspace& workspace,
                                                        const std::string& path);
  ModelRun(LoadedDocument document, const std::string& path, LoadedModel model, RunSetup setup);

  // Returns those rules of the document that are for the model's dialect and have no error.
  const std::vector<const Rule*>& rules() const { return rules_; }
  // Returns null unless one of those has the name.
  const Rule* FindRule(std::string_view name) const;

  struct Summary {
    std::vector<std::pair<std::string, std::string>> titles;  // By rule: "fires 7 times".
    std::vector<Problem> problems;                            // Why the run fails, if it does.
  };
  Summary Summarize();

  // Returns the nearest miss, unless the rule fires and nothing else comes near to it.
  absl::StatusOr<std::optional<Problem>> NearestMiss(const Rule& rule);
  // Returns what `graft why` prints.
  absl::StatusOr<std::string> Explanation(const Rule& rule);
  // Says what the rule's variable that is defined at this offset stands for at the first match, or
  // else at the nearest miss. The text is in the rule language, and is empty if nothing is known.
  absl::StatusOr<std::string> DescribeVariable(const Rule& rule, size_t offset);

 private:
  // If the run fails, each rule is judged alone, on the model as it was read.
  absl::StatusOr<WhyReport> Examine(const Rule& rule);
  std::optional<std::string> DescribeAt(const Rule& rule, NodeId root,
                                        const RuleVariable& variable);
  Problem::Note NoteAt(Span span, std::string text) const;

  LoadedDocument document_;
  std::string path_;
  const SourceFile& file_;
  Lines lines_;
  LoadedModel model_;
  RunSetup setup_;
  std::vector<const Rule*> rules_;
  bool run_fails_ = false;
};

}  // namespace graft::lsp
