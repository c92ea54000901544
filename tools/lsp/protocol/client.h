// The editor, as the server speaks to it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "tools/lsp/base/connection.h"
#include "tools/lsp/protocol/json.h"

namespace graft::lsp {

enum class ErrorCode : int32_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kServerNotInitialized = -32002,
  kRequestCancelled = -32800,
  kRequestFailed = -32803,
};

// The protocol's MessageType.
enum class Urgency : uint8_t { kError = 1, kWarning, kInfo };

// What the editor says that it can do.
struct Abilities {
  bool markdown = false;
  bool nested_symbols = false;
  bool label_offsets = false;
  bool action_literals = false;
  bool refreshes_lenses = false;
  bool shows_progress = false;
  bool tells_settings = false;
  bool watches_files = false;

  static Abilities From(const Json& capabilities);
};

class Client {
 public:
  explicit Client(MessageWriter& writer) : writer_(writer) {}

  // `result` is JSON text.
  void Answer(const Json& id, std::string_view result);
  void Refuse(const Json& id, ErrorCode code, std::string_view message);
  void Notify(std::string_view method, Json params);
  void Show(Urgency urgency, std::string_view message);
  // `answered`, unless it is null, is given the whole response.
  void Ask(std::string_view method, Json params, std::function<void(const Json&)> answered = {});
  // Takes a response to one of those.
  void Hear(const Json& response);

  Abilities abilities;

 private:
  MessageWriter& writer_;
  int64_t last_id_ = 0;
  std::map<int64_t, std::function<void(const Json&)>> waiting_;
};

}  // namespace graft::lsp
