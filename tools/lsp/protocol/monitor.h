// Keeps the findings about the open documents up to date, and publishes them.
//
// After a change, three jobs run in turn: one finds errors and lints, one counts the firings in the
// model, and one finds the nearest misses. The next change cancels whichever is running.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/lsp/base/jobs.h"
#include "tools/lsp/protocol/requests.h"

namespace graft::lsp {

class Monitor {
 public:
  Monitor(const Workspace& workspace, Jobs& jobs, Client& client)
      : workspace_(workspace), jobs_(jobs), client_(client) {}

  // The document has been opened, edited or closed. The rules near the offset are examined first.
  void DocumentChanged(const std::string& uri, const std::string& identity, size_t offset = 0);
  void FileChanged(const std::string& identity);
  void SettingsChanged();
  // Starts again if the model's file has changed, for editors that do not tell.
  void LookAtModel();

  // Returns null unless the document is open. Whoever changes the findings calls Updated.
  Findings* Find(const std::string& uri);
  void Updated(const std::string& uri);
  // Returns a number that changes whenever the document's findings are outdated.
  int64_t EditionOf(const std::string& uri) const;
  // Calls `then` once the rules' titles are known, or will never be.
  void AwaitTitles(const std::string& uri, std::function<void()> then);

  // Sends what has changed since the last call.
  void Publish();

 private:
  struct Watched {
    Findings findings;
    Json misses;  // A list of Diagnostic, or null.
    int64_t edition = 0;
    size_t focus = 0;
    Jobs::Id job = 0;
    std::optional<std::set<std::string>> reads;  // The identities of its files, once known.
    std::vector<std::function<void()>> waiting;
    bool had_errors = false;  // In the last text that was checked.
    bool unpublished = false;
  };

  void Restart(const std::string& uri);
  void Check(const std::string& uri);
  void Count(const std::string& uri);
  void Counted(const std::string& uri, const absl::Status& status);
  void FindMisses(const std::string& uri);
  std::filesystem::file_time_type ModelTime() const;

  const Workspace& workspace_;
  Jobs& jobs_;
  Client& client_;
  std::map<std::string, Watched> watched_;  // By URI.
  int64_t last_edition_ = 0;
  std::filesystem::file_time_type model_time_;
  bool model_failure_shown_ = false;
  bool lenses_changed_ = false;
};

}  // namespace graft::lsp
