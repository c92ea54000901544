#include "tools/lsp/base/workspace.h"

#include <cstdlib>
#include <filesystem>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "driver/rules.h"
#include "dsl/syntax/syntax.h"
#include "formats/file.h"

namespace graft::lsp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFileScheme = "file:";

const std::vector<SourceFile>& BuiltInFiles() {
  static const std::vector<SourceFile> kFiles = StandardRequest({}).built_in;
  return kFiles;
}

// Returns the folder for copies of the built-in files, with a slash at its end, or "" if the user
// has no cache. Programs with other rules have other folders.
const std::string& CopiesFolder() {
  static const std::string kFolder = []() -> std::string {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    const fs::path root = cache != nullptr && cache[0] == '/' ? fs::path(cache)
                          : home != nullptr && home[0] == '/' ? fs::path(home) / ".cache"
                                                              : fs::path();
    if (root.empty()) return "";
    size_t hash = 0;
    for (const SourceFile& file : BuiltInFiles())
      hash = hash * 31 + std::hash<std::string_view>()(file.text);
    return IdentityOf(root / "graft" / Cat("rules-", hash)) + '/';
  }();
  return kFolder;
}

std::string FileUri(std::string_view path) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string uri = Cat(kFileScheme, "//");
  for (const char c : path) {
    const auto bits = static_cast<unsigned char>(c);
    if (absl::ascii_isalnum(c) || std::string_view("/-._~").find(c) != std::string_view::npos)
      uri += c;
    else
      Append(uri, '%', kDigits[bits >> 4], kDigits[bits & 15]);
  }
  return uri;
}

// A device or a pipe might never end, or be the editor's own.
absl::StatusOr<std::string> ReadRegularFile(const std::string& path) {
  std::error_code ignored;
  if (fs::is_other(fs::status(path, ignored))) return Invalid(path, ": this is not a regular file");
  GRAFT_ASSIGN(const auto file, MappedFile::Open(path));
  return std::string(WithoutBom(file->bytes()));
}

absl::StatusOr<std::string> CopyToCache(const SourceFile& file) {
  if (CopiesFolder().empty())
    return Invalid("to show a built-in file, set HOME or XDG_CACHE_HOME for `graft lsp`");
  std::string path = CopiesFolder() + file.path.substr(std::size(kBuiltInFolder) - 1);
  if (ReadRegularFile(path).value_or("") == file.text) return path;
  std::error_code error;
  fs::create_directories(fs::path(path).parent_path(), error);
  if (error) return Invalid(CopiesFolder(), ": ", error.message());
  fs::remove(path, error);  // A read-only file is not written over.
  GRAFT_TRY(WriteFile(path, file.text));
  fs::permissions(path, fs::perms::owner_read, error);
  return path;
}

const Document* FindOpen(const Workspace& workspace, const std::string& path,
                         std::string* uri = nullptr) {
  const std::string identity = IdentityOf(path);
  const Document* found = nullptr;
  for (const auto& [its_uri, document] : workspace.documents) {
    if (document.identity != identity || (found != nullptr && found->path == path)) continue;
    found = &document;
    if (uri != nullptr) *uri = its_uri;
  }
  return found;
}

}  // namespace

bool IsBuiltIn(std::string_view path) { return path.starts_with(kBuiltInFolder); }

std::string IdentityOf(const std::string& path) {
  if (!path.starts_with('/')) return path;
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical.string();
}

std::string PathOf(std::string_view uri) {
  if (!uri.starts_with(kFileScheme)) return std::string(uri);
  std::string_view rest = uri.substr(kFileScheme.size());
  if (rest.starts_with("//")) rest.remove_prefix(std::min(rest.size(), rest.find('/', 2)));
  std::string path;
  for (size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] == '%' && i + 2 < rest.size() && absl::ascii_isxdigit(rest[i + 1]) &&
        absl::ascii_isxdigit(rest[i + 2])) {
      path += absl::HexStringToBytes({&rest[i + 1], 2});
      i += 2;
    } else {
      path += rest[i];
    }
  }
  const std::string identity = IdentityOf(path);
  if (!CopiesFolder().empty() && identity.starts_with(CopiesFolder()))
    return kBuiltInFolder + identity.substr(CopiesFolder().size());
  return fs::path(path).lexically_normal();
}

absl::StatusOr<std::string> Workspace::Read(const std::string& path) const {
  const Document* document = FindOpen(*this, path);
  if (document == nullptr) return ReadRegularFile(path);
  // Editors hide the mark. One that sends it counts it, as it would a space.
  const std::string_view text = WithoutBom(*document->text);
  return Cat(text.size() < document->text->size() ? " " : "", text);
}

absl::StatusOr<std::string> Workspace::UriOf(const std::string& path) const {
  if (std::string uri; FindOpen(*this, path, &uri) != nullptr) return uri;
  const auto built_in = std::ranges::find(BuiltInFiles(), path, &SourceFile::path);
  if (built_in == BuiltInFiles().end()) return FileUri(path);
  GRAFT_ASSIGN(const std::string copy, CopyToCache(*built_in));
  return FileUri(copy);
}

std::vector<std::string> Workspace::RuleFiles() const {
  std::set<std::string> paths;
  for (const auto& [uri, document] : documents) {
    if (!document.is_graph() && !IsBuiltIn(document.path)) paths.insert(document.path);
  }
  for (const std::string& folder : folders) {
    std::error_code error;
    fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied,
                                        error);
    for (; !error && at != fs::recursive_directory_iterator(); at.increment(error)) {
      if (at->path().filename().string().starts_with('.'))
        at.disable_recursion_pending();
      else if (at->path().extension() == ".graft")
        paths.insert(at->path());
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace graft::lsp
