// Errors that point into a text.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/base/source.h"
#include "engine/base/status.h"

namespace graft {

// One error. It owns its texts, so it may outlive the file.
struct Diagnostic {
  std::string path;
  int line = 0;
  int column = 0;
  std::string message;
  std::string excerpt;  // The source line and its underline, each with a line end.
  // The bytes that are at fault, counted after any byte order mark. The range may be empty.
  uint32_t begin = 0;
  uint32_t end = 0;
  std::string suggestion;  // The name that the message asks "did you mean" of, if any.

  // "file:line:column: error: message", then the excerpt.
  std::string ToString() const;
};

class Diagnostics {
 public:
  // Adds an error. A file for several targets is checked once for each, so repeats are dropped.
  template <typename... Parts>
  void Error(Span span, const Parts&... parts) {
    Add(span, Cat(parts...));
  }

  // Counts a failure that only follows from an earlier error, and so gets no message.
  void CountConsequence() { ++count_; }

  bool empty() const { return list_.empty(); }
  size_t count() const { return count_; }  // Repeats and consequences included.
  // Returns the errors by file, in the order in which each had its first, then by place.
  std::vector<Diagnostic> Sorted() const;
  // Returns OK if there are no errors, and otherwise all of them, as the message of an error that
  // HasDiagnostics.
  absl::Status ToStatus() const;

 private:
  void Add(Span span, const std::string& message);

  std::vector<Diagnostic> list_;
  std::set<std::tuple<std::string, uint32_t, std::string>> seen_;  // Path, place and message.
  size_t count_ = 0;
};

// Returns whether the message is made of diagnostics, each of which already names its file.
bool HasDiagnostics(const absl::Status& status);

// Returns the candidate nearest to `name`, or "" if none is within a third of its length and within
// `max_edits`.
std::string_view NearestName(std::string_view name, std::span<const std::string_view> candidates,
                             size_t max_edits = SIZE_MAX);
// Returns "; did you mean `x`?" for the candidate nearest to `name`, or "" if none is near.
std::string Suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace graft
