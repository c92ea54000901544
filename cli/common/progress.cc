#include "cli/common/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/base/text.h"

namespace graft::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kWipe = "\r\033[K";

bool CanDraw() {
  const char* no_color = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (no_color == nullptr || *no_color == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

// A line that wrapped could not be wiped, and names may hold control characters.
std::string Fitted(std::string line) {
  winsize size = {};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  line.resize(std::min<size_t>(line.size(), (size.ws_col > 0 ? size.ws_col : 80) - 1));
  for (char& c : line) {
    if (c < ' ' || c > '~') c = '?';
  }
  return line;
}

}  // namespace

class Progress::State {
 public:
  ~State() {
    Set("");
    std::unique_lock lock(mutex_);
    done_ = true;
    lock.unlock();
    wake_.notify_one();
    painter_.join();
  }

  void Set(std::string_view text) {
    const std::lock_guard lock(mutex_);
    text_ = text;
    if (text.empty() && std::exchange(drawn_, false)) std::fputs(Cat(kWipe).c_str(), stderr);
  }

 private:
  void Paint() {
    const auto start = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    for (auto wait = 1000ms; !wake_.wait_for(lock, wait, [this] { return done_; }); wait = 100ms) {
      if (text_.empty()) continue;
      const int64_t seconds = (std::chrono::steady_clock::now() - start) / 1s;
      std::fputs(Cat(kWipe, Fitted(Cat('[', seconds, " s] ", text_))).c_str(), stderr);
      drawn_ = true;
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::string text_;
  bool drawn_ = false;
  bool done_ = false;
  std::thread painter_{[this] { Paint(); }};  // Last, since it starts at once.
};

Progress::Progress() : state_(CanDraw() ? std::make_unique<State>() : nullptr) {}
Progress::~Progress() = default;

void Progress::Show(std::string_view text) {
  if (state_ != nullptr) state_->Set(text);
}

void Progress::Clear() { Show(""); }

}  // namespace graft::cli
