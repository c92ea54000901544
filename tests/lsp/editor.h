// An editor, which starts `graft lsp` in a temporary folder. Documents are named by their paths in
// that folder. An answer that does not come throws, which fails the test.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/support/folder.h"
#include "tools/lsp/base/connection.h"
#include "tools/lsp/protocol/json.h"

namespace graft::testing {

using lsp::At;
using lsp::Json;

class Editor {
 public:
  explicit Editor(const std::vector<std::string>& flags = {});
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;
  ~Editor();

  // `options` and `capabilities` are JSON.
  void Start(const std::string& options = "{}", const std::string& capabilities = "{}");
  // Closes the server's input, and returns its exit status.
  int Leave();
  // Returns the processes that the server has started.
  std::vector<pid_t> Children() const;

  void Write(std::string_view bytes) const;
  void Notify(const std::string& method, const Json& params) const;
  // Returns the request's id.
  int Send(const std::string& method, const Json& params);
  // Returns the whole response.
  Json Response(const Json& id);
  // Returns the result, or the message of the error.
  Json Request(const std::string& method, const Json& params);
  void WaitUntil(const std::function<bool()>& done);

  std::string Uri(const std::string& name) const { return "file://" + folder.Path(name); }
  // Neither of these saves the text. `Replace` types over the first `old`.
  void Open(const std::string& name, const std::string& text);
  void Replace(const std::string& name, const std::string& old, const std::string& text);
  // Returns parameters with the range of the first `part`, and with its start as the position.
  Json Place(const std::string& name, const std::string& part) const;
  // Makes the request "textDocument/" + `feature` there.
  Json Ask(const std::string& feature, const std::string& name, const std::string& part = "");
  std::string TextIn(const std::string& name, const Json& range) const;
  std::string Edited(const std::string& name, const Json& edits) const;
  // Waits until the document's present version has so many diagnostics. Returns each as the text
  // that it underlines, " <- " and its message.
  std::vector<std::string> Problems(const std::string& name, size_t count);
  // Returns the titles of the lenses, once they are resolved.
  std::vector<std::string> Lenses(const std::string& name);
  Json CommandParams(const std::string& command, const std::string& name,
                     const std::string& item) const;

  Folder folder;
  std::map<std::string, std::string> texts;
  std::map<std::string, Json> diagnostics;         // By URI, for the present version.
  std::map<std::string, std::vector<Json>> heard;  // The parameters of each method.
  std::map<std::string, Json> replies;             // The results for the server's requests.

 private:
  void Hear(const Json& message);

  pid_t server_ = 0;
  int to_server_ = -1;
  int from_server_ = -1;
  lsp::MessageReader reader_;
  std::map<std::string, Json> responses_;
  std::map<std::string, int> versions_;
  int count_ = 0;
};

}  // namespace graft::testing
