// The commands that `graft step` reads, and their replies.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/common/picture.h"
#include "tools/step/stepper.h"

namespace graft::cli {

class StepShell {
 public:
  struct Reply {
    std::string text;
    std::vector<const Stepper::Step*> steps;  // The steps that the text shows.
  };

  // The arguments must outlive it. The picture, if one is wanted, is drawn again at each stop.
  StepShell(Stepper& stepper, const Recording& recording, const PictureFlags& picture,
            const FileUses& uses)
      : stepper_(stepper), recording_(recording), picture_(picture), uses_(uses) {}

  // A command may be cut short. It is `next` if the line is empty.
  absl::StatusOr<Reply> Execute(std::string_view line);
  bool has_quit() const { return has_quit_; }

  // Returns a line for each command.
  static std::string Help();
  // Fails for standard output, where the replies go.
  static absl::Status CheckIsFile(std::string_view flag, const std::string& path);

 private:
  struct Verb;
  static std::span<const Verb> Verbs();

  absl::Status Next(std::string_view count);
  absl::Status Back(std::string_view count);
  absl::Status Continue(std::string_view nothing);
  absl::Status Reverse(std::string_view nothing);
  absl::Status GoTo(std::string_view number);
  absl::Status List(std::string_view count);
  absl::Status Break(std::string_view name);
  absl::Status Delete(std::string_view name);
  absl::Status Print(std::string_view name);
  absl::Status Why(std::string_view rule_and_node);
  absl::Status Show(std::string_view nothing);
  absl::Status Picture(std::string_view path);
  absl::Status Write(std::string_view path);
  absl::Status ShowHelp(std::string_view nothing);
  absl::Status Quit(std::string_view nothing);

  absl::Status Draw(const std::string& path);
  void StopAt(size_t position);
  void TellOfEnd();

  Stepper& stepper_;
  const Recording& recording_;
  const PictureFlags& picture_;
  const FileUses& uses_;
  Reply reply_;
  bool has_quit_ = false;
};

}  // namespace graft::cli
