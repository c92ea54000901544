// Changing several files of a folder while no other run does.
#pragma once

#include <memory>
#include <string>

#include "engine/base/status.h"

namespace graft {

// Holds an advisory lock on a folder until it is destroyed, or until the process ends.
class LockedFolder {
 public:
  // Takes the lock, after waiting for any other holder of the lock.
  static absl::StatusOr<std::unique_ptr<LockedFolder>> Open(const std::string& path);
  LockedFolder(const LockedFolder&) = delete;
  LockedFolder& operator=(const LockedFolder&) = delete;
  ~LockedFolder();

  // Puts the folder's names on the disk, so that no later change of them can get there first.
  absl::Status Sync() const;

 private:
  explicit LockedFolder(std::string path) : path_(std::move(path)) {}
  absl::Status Failed(std::string_view verb) const;

  std::string path_;
  int descriptor_ = -1;
};

}  // namespace graft
