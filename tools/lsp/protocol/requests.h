// The requests that change nothing, each of which a job answers.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/lsp/protocol/client.h"

namespace graft::lsp {

// The last result of a trial on an item.
struct TrialState {
  bool running = false;
  std::string summary;         // It is empty once the document has changed.
  Json diagnostic;             // Null unless there is a summary and the trial failed.
  std::string counterexample;  // It is kept until it is inserted, or the trial runs again.
};

// What the server has found out about the present text of a document.
struct Findings {
  Json problems;  // The errors and lints, as a list of Diagnostic. It is null until they are known.
  // By rule, what it does to the model. There is nothing until that is known, and then perhaps
  // only the reason why it cannot be.
  std::optional<std::map<std::string, std::string>> titles;
  std::string model_failure;
  std::map<std::pair<std::string, std::string>, TrialState> trials;  // By item and command.

  // Returns the title of a rule's lens. `titles` must be known.
  std::string TitleOf(const std::string& rule) const;
};

struct Request {
  const Workspace& workspace;
  const Abilities& abilities;
  const Findings& findings;  // Those of the document that `params` names.
  const Json& params;
};

using Handler = absl::StatusOr<Json> (*)(const Request& request);

// Returns null for another method.
Handler HandlerOf(std::string_view method);

inline constexpr std::string_view kWhyCommand = "graft.why";
inline constexpr std::string_view kCancelCommand = "graft.cancel";
inline constexpr std::string_view kInsertCommand = "graft.insertCounterexample";

// The document that a request names, with the place in it.
class Subject {
 public:
  // Fails if the document is neither open nor can be read.
  static absl::StatusOr<std::unique_ptr<Subject>> Of(const Request& request);
  explicit Subject(const Request& request) : project(request.workspace), params_(request.params) {}

  size_t Offset() const { return file->lines.OffsetOf(PositionOf(params_.at("position"))); }
  Sight InSight() { return {project, *file}; }

  Project project;
  std::string uri;
  const File* file = nullptr;

 private:
  const Json& params_;
};

// ---- In typing.cc.
absl::StatusOr<Json> Complete(const Request& request);
absl::StatusOr<Json> Hover(const Request& request);
absl::StatusOr<Json> SignatureHelp(const Request& request);
absl::StatusOr<Json> Format(const Request& request);

// ---- In navigation.cc.
absl::StatusOr<Json> Definitions(const Request& request);
absl::StatusOr<Json> References(const Request& request);
absl::StatusOr<Json> Highlights(const Request& request);
absl::StatusOr<Json> PrepareRename(const Request& request);
absl::StatusOr<Json> Rename(const Request& request);
absl::StatusOr<Json> DocumentSymbols(const Request& request);
absl::StatusOr<Json> WorkspaceSymbols(const Request& request);

// ---- In actions.cc.
absl::StatusOr<Json> Lenses(const Request& request);
absl::StatusOr<Json> CodeActions(const Request& request);

}  // namespace graft::lsp
