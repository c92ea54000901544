// The commands behind lenses and code actions. Each takes a document's URI and an item's name.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tools/lsp/analysis/trials.h"
#include "tools/lsp/protocol/monitor.h"

namespace graft::lsp {

class Commands {
 public:
  Commands(const Workspace& workspace, Jobs& jobs, Client& client, Monitor& monitor)
      : workspace_(workspace), jobs_(jobs), client_(client), monitor_(monitor) {}

  static std::vector<std::string_view> Names();

  // Answers the request `workspace/executeCommand`, at once or when its work ends.
  void Execute(const Json& id, const Json& params);
  // Each of these ends the commands that it names, and answers them as cancelled.
  void CancelRequest(const Json& id);
  void CancelProgress(const Json& token);
  void CancelDocument(const std::string& uri);
  void CancelAll();

 private:
  struct Running {
    Json id;
    std::string command;
    std::string uri;
    std::string name;
    int64_t edition = 0;
    Jobs::Id job = 0;
    bool shows_progress = false;
    Json result;
  };
  using Work = std::function<absl::StatusOr<Json>(const Workspace&)>;

  void Start(Running running, std::string_view title, const Work& work);
  void Ended(const std::string& token, const absl::Status& status);
  void Conclude(const Running& running);
  void Insert(const Running& running);
  Running Take(const std::string& token);
  void CancelIf(const std::function<bool(const std::string& token, const Running&)>& test);

  const Workspace& workspace_;
  Jobs& jobs_;
  Client& client_;
  Monitor& monitor_;
  std::map<std::string, Running> running_;  // By the token of its progress.
  int64_t started_ = 0;
};

}  // namespace graft::lsp
