// All the places that name one thing, and renaming it.
#pragma once

#include <string>
#include <vector>

#include "tools/lsp/language/mentions.h"

namespace graft::lsp {

struct Reference {
  const File* file;
  Span span;
  bool defines;
};

// Returns the mentions of these symbols in one file.
std::vector<Reference> ReferencesIn(Project& project, const File& file, const Symbols& symbols);

// Returns those in all the files that `from` imports, in the workspace, and built in.
std::vector<Reference> ReferencesTo(Project& project, const File& from, const Symbols& symbols);

// Fails unless the user's files define what is mentioned.
absl::Status CheckRenamable(const Mention& mention);

// Returns the places at which to write the new name. Fails if that might change a meaning.
absl::StatusOr<std::vector<Reference>> PlacesToRename(Project& project, const File& from,
                                                      const Mention& mention,
                                                      const std::string& new_name);

}  // namespace graft::lsp
