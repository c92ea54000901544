#include "formats/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace graft {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBufferBytes = 1 << 18;
constexpr size_t kMaxWriteBytes = 1 << 24;
// Computed weights come in pieces up to this size, and their pages are there already.
constexpr size_t kMaxBytesWithoutPrefault = 1 << 20;

absl::Status Failed(std::string_view verb, std::string_view path, int error = errno) {
  return Invalid("cannot ", verb, ' ', path, ": ", std::generic_category().message(error));
}

// Whether `path` names one of the process's descriptors. It may be redirected to a regular file,
// which must still not be replaced.
bool NamesDescriptor(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

std::string PathOf(int descriptor) { return Cat("/proc/self/fd/", descriptor); }

// Mapping pages in one call is much faster than letting `write` fault on each. It is only a hint.
void Prefault([[maybe_unused]] std::string_view bytes) {
#ifdef MADV_POPULATE_READ
  const size_t lead = reinterpret_cast<uintptr_t>(bytes.data()) % getpagesize();
  madvise(const_cast<char*>(bytes.data()) - lead, lead + bytes.size(), MADV_POPULATE_READ);
#endif
}

}  // namespace

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  // A standard stream may be a socket, which cannot be opened by name.
  const int descriptor = path == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Failed("read", path);
  std::shared_ptr<MappedFile> file(new MappedFile(path));
  absl::Status loaded = file->Load(descriptor);
  close(descriptor);
  if (!loaded.ok()) return loaded;
  return file;
}

std::shared_ptr<const MappedFile> MappedFile::InMemory(std::string bytes) {
  std::shared_ptr<MappedFile> file(new MappedFile(""));
  file->copy_ = std::move(bytes);
  file->bytes_ = file->copy_;
  return file;
}

absl::Status MappedFile::Load(int descriptor) {
  struct stat info{};
  if (fstat(descriptor, &info) != 0) return Failed("read", path_);
  if (S_ISREG(info.st_mode) && info.st_size > 0) {
    const void* data = mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) return Failed("map", path_);
    bytes_ = {static_cast<const char*>(data), static_cast<size_t>(info.st_size)};
    mapped_ = true;
    identity_ = {info.st_dev, info.st_ino};
    return absl::OkStatus();
  }
  // A device such as /dev/zero may never end.
  if (S_ISCHR(info.st_mode) && isatty(descriptor) == 0) return absl::OkStatus();
  char block[1 << 16];
  while (const ssize_t count = read(descriptor, block, sizeof block)) {
    if (count < 0 && errno != EINTR) return Failed("read", path_);
    if (count > 0) copy_.append(block, count);
  }
  bytes_ = copy_;
  return absl::OkStatus();
}

bool MappedFile::WasReplaced() const {
  struct stat info{};
  return mapped_ && stat(path_.c_str(), &info) == 0 &&
         identity_ != decltype(identity_)(info.st_dev, info.st_ino);
}

MappedFile::~MappedFile() {
  if (mapped_) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const Destination& to) {
  const std::string& path = to.path;
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  file->memory_ = to.memory;
  if (to.memory != nullptr) return file;
  if (path.empty()) return Invalid("cannot write to a file without a name");
  struct stat info{};
  const bool exists = stat(path.c_str(), &info) == 0;
  if (exists && (!S_ISREG(info.st_mode) || NamesDescriptor(path))) {
    file->descriptor_ = path == "/dev/stdout" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file->descriptor_ < 0) return Failed("write", path);
    return file;
  }
  std::error_code error;
  file->target_ = exists ? fs::canonical(path, error).string() : path;
  if (error) return Failed("write", path, error.value());
  GRAFT_TRY(file->OpenTemporary());
  if (exists) GRAFT_TRY(file->Succeed(info.st_mode));
  return file;
}

absl::Status OutputFile::Succeed(uint32_t mode) {
  syncs_ = true;
  return fchmod(descriptor_, mode & 0777) == 0 ? absl::OkStatus() : Failed("write", path_);
}

// `make` creates a file of the given name, unless there is one.
absl::Status OutputFile::NameTemporary(absl::FunctionRef<bool(const char*)> make) {
  const fs::path folder = fs::path(target_).parent_path();
  for (int attempt = 0;; ++attempt) {
    std::string name = folder / Cat(".graft-", getpid(), '-', attempt, ".tmp");
    if (make(name.c_str())) {
      temporary_ = std::move(name);
      return absl::OkStatus();
    }
    if (errno != EEXIST) return Failed("write", path_);
  }
}

// Unlike mkstemp, this lets the umask decide a new file's mode.
absl::Status OutputFile::OpenTemporary() {
#ifdef O_TMPFILE
  const fs::path folder = fs::path(target_).parent_path() / ".";
  unnamed_ = open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  if (unnamed_ >= 0 && access(PathOf(unnamed_).c_str(), F_OK) == 0) {
    descriptor_ = fcntl(unnamed_, F_DUPFD_CLOEXEC, 0);
    return descriptor_ >= 0 ? absl::OkStatus() : Failed("write", path_);
  }
  if (unnamed_ >= 0) close(std::exchange(unnamed_, -1));
#endif
  return NameTemporary([this](const char* name) {
    descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor_ >= 0;
  });
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (unnamed_ >= 0) close(unnamed_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status OutputFile::Write(std::string_view bytes) {
  size_ += static_cast<int64_t>(bytes.size());
  if (memory_ != nullptr) {
    memory_->append(bytes);
    return absl::OkStatus();
  }
  if (pending_.size() + bytes.size() > kBufferBytes) {
    GRAFT_TRY(WriteThrough(pending_));
    pending_.clear();
  }
  if (bytes.size() > kBufferBytes) return WriteThrough(bytes);
  pending_ += bytes;
  return absl::OkStatus();
}

absl::Status OutputFile::WriteThrough(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kMaxWriteBytes);
    if (part.size() > kMaxBytesWithoutPrefault) Prefault(part);
    const ssize_t count = write(descriptor_, part.data(), part.size());
    if (count < 0 && errno != EINTR) return Failed("write", path_);
    if (count > 0) bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Close() {
  if (descriptor_ < 0) return absl::OkStatus();
  GRAFT_TRY(WriteThrough(pending_));
  if (syncs_ && fsync(descriptor_) != 0) return Failed("write", path_);
  return close(std::exchange(descriptor_, -1)) == 0 ? absl::OkStatus() : Failed("write", path_);
}

absl::Status OutputFile::Commit() {
  GRAFT_TRY(Close());
  if (unnamed_ >= 0) {
    GRAFT_TRY(NameTemporary([this](const char* name) {
      return linkat(AT_FDCWD, PathOf(unnamed_).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    }));
    close(std::exchange(unnamed_, -1));
  }
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) {
    return Failed("write", path_);
  }
  temporary_.clear();
  return absl::OkStatus();
}

absl::Status WriteFile(const Destination& to, std::string_view content) {
  GRAFT_ASSIGN(const std::unique_ptr<OutputFile> file, OutputFile::Create(to));
  GRAFT_TRY(file->Write(content));
  return file->Commit();
}

}  // namespace graft
