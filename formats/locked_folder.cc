#include "formats/locked_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace graft {

absl::StatusOr<std::unique_ptr<LockedFolder>> LockedFolder::Open(const std::string& path) {
  std::unique_ptr<LockedFolder> folder(new LockedFolder(path));
  folder->descriptor_ = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder->descriptor_ < 0) return folder->Failed("open");
  while (flock(folder->descriptor_, LOCK_EX) != 0) {
    if (errno != EINTR) return folder->Failed("lock");
  }
  return folder;
}

LockedFolder::~LockedFolder() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status LockedFolder::Sync() const {
  return fsync(descriptor_) == 0 ? absl::OkStatus() : Failed("sync");
}

absl::Status LockedFolder::Failed(std::string_view verb) const {
  return Invalid("cannot ", verb, " the folder ", path_, ": ",
                 std::generic_category().message(errno));
}

}  // namespace graft
