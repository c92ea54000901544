// Messages on a stream of bytes, each after a header that gives its length.
#pragma once

#include <poll.h>

#include <optional>
#include <string>
#include <string_view>

#include "engine/base/status.h"

namespace graft::lsp {

// Returns the message with its header.
std::string Framed(std::string_view message);

class MessageReader {
 public:
  // Reads what the descriptor has, waiting if it has nothing. Returns false at its end.
  bool ReadFrom(int descriptor);
  // Returns the next whole message, if there is one. It fails for a header without a length, and
  // then goes on at the next header.
  std::optional<absl::StatusOr<std::string>> Next();

 private:
  std::string buffer_;
  size_t taken_ = 0;
};

// Keeps what the other side does not read yet, so that sending never waits.
class MessageWriter {
 public:
  explicit MessageWriter(int descriptor) : descriptor_(descriptor) {}

  void Send(std::string_view message) { buffer_ += Framed(message); }
  // Returns what to poll for, before calling Flush.
  pollfd Wanted() const { return {buffer_.empty() ? -1 : descriptor_, POLLOUT}; }
  // Writes for as long as the other side makes room within `patience_ms`. Returns false if it has
  // gone.
  bool Flush(int patience_ms = 0);

 private:
  int descriptor_;
  std::string buffer_;
  size_t written_ = 0;
};

}  // namespace graft::lsp
