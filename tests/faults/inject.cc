// A library to preload, which makes one call that changes a file go wrong. FAULT_AT counts which,
// from 1. It raises the signal FAULT_SIGNAL, or else fails as on a full disk. It then creates the
// file FAULT_MARK, so that a test knows when it has tried every call.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

int64_t Setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

bool Fails() {
  static int64_t calls = 0;
  if (++calls != Setting("FAULT_AT")) return false;
  if (const char* mark = std::getenv("FAULT_MARK")) close(creat(mark, 0600));
  if (const int64_t number = Setting("FAULT_SIGNAL")) std::raise(static_cast<int>(number));
  errno = ENOSPC;
  return true;
}

template <typename... Args>
int Call(int number, Args... args) {
  return Fails() ? -1 : static_cast<int>(syscall(number, args...));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

ssize_t write(int file, const void* bytes, size_t count) {
  return file > STDERR_FILENO && Fails() ? -1 : syscall(SYS_write, file, bytes, count);
}
int rename(const char* from, const char* to) noexcept {
  return Call(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}
int link(const char* from, const char* to) noexcept {
  return Call(SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
}
int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return Call(SYS_linkat, from_folder, from, to_folder, to, flags);
}
int fsync(int file) { return Call(SYS_fsync, file); }
int remove(const char* path) noexcept { return Call(SYS_unlinkat, AT_FDCWD, path, 0); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
