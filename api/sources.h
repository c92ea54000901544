// Loading a host's sources of rules.
#pragma once

#include <string>
#include <vector>

#include "dsl/sema/loader.h"
#include "graft/rules.h"

namespace graft_v1 {

// Returns the request for all files and texts. It reads the texts, so `sources` must outlive it.
absl::StatusOr<graft::LoadRequest> RequestFor(const RuleSources& sources);

// Makes the request load the tests of its files, or the built-in ones if it has no files.
void AskForTests(graft::LoadRequest& request);

// Loads a request that was made for `sources`, and checks their dialects and hooks against it.
// `errors`, unless null, is set as by RuleSet::Compile.
absl::StatusOr<graft::Loaded> LoadSources(const RuleSources& sources,
                                          const graft::LoadRequest& request,
                                          std::vector<Diagnostic>* errors = nullptr);

// Returns the paths of the program's files and texts that are not built in.
std::vector<std::string> OwnFiles(const graft::Program& program);

Diagnostic DiagnosticOf(const graft::Diagnostic& diagnostic);
// Returns the diagnostics of a failure, or else its message as one that has no place.
std::vector<Diagnostic> ErrorsOf(const absl::Status& status, const graft::Diagnostics& diagnostics);
SourceText SourceOf(graft::Span span);

}  // namespace graft_v1
