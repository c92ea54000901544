// Loading a document, and what is to be underlined in it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "dsl/sema/loader.h"
#include "tools/lsp/language/project.h"

namespace graft::lsp {

struct Problem {
  // The protocol's DiagnosticSeverity.
  enum Severity : uint8_t { kError = 1, kWarning, kInformation, kHint };
  struct Note {
    std::string path;
    TextRange range;
    std::string text;
  };
  // It writes one text at each of some places.
  struct Fix {
    std::string title;
    std::string text;
    std::vector<TextRange> ranges;
  };

  TextRange range;
  Severity severity = kError;
  std::string code;
  std::string message;
  std::vector<Note> notes;
  std::vector<Fix> fixes;
};

struct LoadedDocument : Loaded {
  Diagnostics diagnostics;
  std::set<std::string> identities;  // Those of the files that it read, or tried to.
};

// Loads the file with its tests, despite any errors. `dialects` is as in LoadRequest, where it
// saves time only if there is no error.
absl::StatusOr<LoadedDocument> LoadDocument(const Workspace& workspace, const std::string& path,
                                            std::vector<std::string> dialects = {});
// Loads only the built-in items that the file uses, as `graft check` does.
absl::StatusOr<LoadedDocument> LoadForProblems(const Workspace& workspace, const std::string& path);

// Returns the file's rules that have no error, each once for each of its targets.
std::vector<const Rule*> RulesOf(const Loaded& loaded, const std::string& path);

// Returns the errors and lints, as `graft check` finds them. An error in another file is put on the
// import that leads to it.
std::vector<Problem> ProblemsOf(Project& project, const std::string& path,
                                const LoadedDocument& loaded);

// Returns the error in the syntax of graph text, if there is one.
std::vector<Problem> GraphProblems(const File& file);

}  // namespace graft::lsp
