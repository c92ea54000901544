// All that an answer depends on, besides the disk: the open documents and the settings.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/status.h"
#include "engine/program/registry.h"

namespace graft::lsp {

struct Document {
  std::string path;      // As PathOf gives it.
  std::string identity;  // As IdentityOf gives it.
  int64_t version = 0;
  std::shared_ptr<const std::string> text;

  bool is_graph() const { return path.ends_with(".graph"); }
};

struct Settings {
  std::string model;  // A path, or empty for no model.
  std::vector<std::string> assume;

  bool operator==(const Settings&) const = default;
};

// Copies are cheap, since they share the texts.
struct Workspace {
  std::shared_ptr<const Registry> registry;
  std::vector<std::string> folders;
  std::map<std::string, Document> documents;  // By URI.
  Settings settings;

  // Returns the text of an open document, or else of a regular file. Its positions are those that
  // an editor shows, and it has no byte order mark.
  absl::StatusOr<std::string> Read(const std::string& path) const;
  // Returns the URI by which the editor knows the file, or can open it. A built-in file is first
  // copied to the user's cache, read-only.
  absl::StatusOr<std::string> UriOf(const std::string& path) const;
  // Returns the paths of the open rule files, and of those in and below the folders.
  std::vector<std::string> RuleFiles() const;
};

// Returns the path of a `file:` URI, and the built-in file's own for a copy in the cache. Any other
// URI stands for itself.
std::string PathOf(std::string_view uri);

// Returns a text that is the same for all paths of one file.
std::string IdentityOf(const std::string& path);

bool IsBuiltIn(std::string_view path);

}  // namespace graft::lsp
