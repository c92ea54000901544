#include "tools/lsp/base/connection.h"

#include <unistd.h>

#include <cerrno>
#include <climits>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

namespace graft::lsp {
namespace {

constexpr std::string_view kHeaderEnd = "\r\n\r\n";

// The field is sought anywhere, since the rest of a message that was longer than its header said
// may come before it.
std::optional<int> LengthIn(std::string header) {
  constexpr std::string_view kField = "content-length:";
  absl::AsciiStrToLower(&header);
  const size_t field = header.rfind(kField);
  if (field == std::string::npos) return std::nullopt;
  const size_t value = field + kField.size();
  int length = 0;
  if (!absl::SimpleAtoi(header.substr(value, header.find('\r', value) - value), &length))
    return std::nullopt;
  return length >= 0 ? std::optional(length) : std::nullopt;
}

}  // namespace

std::string Framed(std::string_view message) {
  return Cat("Content-Length: ", message.size(), kHeaderEnd, message);
}

bool MessageReader::ReadFrom(int descriptor) {
  buffer_.erase(0, std::exchange(taken_, 0));
  char chunk[1 << 16];
  const ssize_t count = read(descriptor, chunk, sizeof chunk);
  if (count < 0) return errno == EINTR || errno == EAGAIN;
  buffer_.append(chunk, count);
  return count > 0;
}

std::optional<absl::StatusOr<std::string>> MessageReader::Next() {
  const size_t header_end = buffer_.find(kHeaderEnd, taken_);
  if (header_end == std::string::npos) return std::nullopt;
  const size_t body = header_end + kHeaderEnd.size();
  const std::optional<int> length = LengthIn(buffer_.substr(taken_, header_end - taken_));
  if (!length) {
    taken_ = body;
    return Invalid("a header must give a Content-Length of under 2 GiB");
  }
  if (buffer_.size() - body < *length) return std::nullopt;
  taken_ = body + *length;
  return buffer_.substr(body, *length);
}

bool MessageWriter::Flush(int patience_ms) {
  // A pipe that has room takes PIPE_BUF bytes at once.
  for (pollfd room = Wanted(); written_ < buffer_.size();) {
    if (poll(&room, 1, patience_ms) <= 0) return true;
    const ssize_t count = write(descriptor_, buffer_.data() + written_,
                                std::min<size_t>(PIPE_BUF, buffer_.size() - written_));
    if (count < 0) return errno == EINTR || errno == EAGAIN;
    written_ += count;
  }
  buffer_.clear();
  written_ = 0;
  return true;
}

}  // namespace graft::lsp
