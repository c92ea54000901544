// A line on standard error that tells what a long command is doing.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace graft::cli {

// The line appears after a second, and only on a terminal without NO_COLOR. It keeps the time
// running between updates, and is wiped at the end. Any thread may call.
class Progress {
 public:
  Progress();
  ~Progress();

  // Returns whether updates can ever show. Callers may then save themselves the text.
  bool active() const { return state_ != nullptr; }
  // This is cheap: the line is drawn ten times a second, however often this is called.
  void Show(std::string_view text);
  // Wipes the line, which stays away until the next Show. Call it before printing anything.
  void Clear();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace graft::cli
