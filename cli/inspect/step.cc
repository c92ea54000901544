#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <sstream>

#include <nlohmann/json.hpp>

#include "api/trace.h"
#include "cli/common/input.h"
#include "cli/common/progress.h"
#include "cli/inspect/repeatable_run.h"
#include "cli/inspect/step_shell.h"

namespace graft::cli {
namespace {

constexpr std::string_view kPrompt = "(graft) ";

Json ToJson(std::string_view command, const absl::StatusOr<StepShell::Reply>& reply) {
  Json json = {{"version", 1}, {"command", command}};
  if (!reply.ok()) {
    json["error"] = Cat(reply.status().message());
    return json;
  }
  json["text"] = reply->text;
  Json& rewrites = json["rewrites"] = Json::array();
  for (const Stepper::Step* step : reply->steps) {
    rewrites.push_back(RewriteJson(*step));
    if (step->taken_back) rewrites.back()["taken_back"] = NameOf(*step->taken_back);
  }
  return json;
}

class StepCommand final : public Command {
  void Declare(Flags& flags) override {
    run_flags_.Declare(flags);
    flags.Add("--break", breakpoints_, "NAME", "Start with a breakpoint on this rule or node");
    flags.Add("--do", commands_, "COMMAND", "Run this command, and read none from the input");
    flags.Add("--taken-back", taken_back_, "Also stop at the rewrites that the run takes back");
    picture_.Declare(flags);
    AddJson(flags, json_);
  }

  std::string Greeting(const RepeatableRun& run, const Recording& recording) const {
    const size_t undone = recording.steps.size() - recording.kept.size();
    return Cat(run_flags_.model, ": ", Plural(run.graph().node_count(), "node"), ", ",
               Plural(recording.kept.size(), "rewrite"),
               undone == 0 ? "" : Cat(", and ", undone, " taken back"),
               undone == 0 || taken_back_ ? "" : " (--taken-back shows them)",
               recording.failure.ok() ? "" : "; then the run fails",
               at_terminal_ ? "\n`help` lists the commands.\n" : "\n");
  }

  // Commands from a pipe are shown, so that the output reads like a session at a terminal. There,
  // empty lines and comments are left out.
  bool ReadCommand(std::istream& in, std::string& line) const {
    if (at_terminal_ && !json_) Print(kPrompt);
    if (std::fflush(stdout) != 0) return false;
    while (std::getline(in, line)) {
      if (at_terminal_) return true;
      const size_t start = line.find_first_not_of(" \t\r");
      if (start == std::string::npos || line[start] == '#') continue;
      if (!json_) Print(Cat(kPrompt, line, '\n'));
      return true;
    }
    if (at_terminal_ && !json_) Print("\n");
    return false;
  }

  absl::StatusOr<Exit> Run() override {
    if (commands_.empty())
      GRAFT_TRY(files().Reads("the commands (without --do)", std::string(kStandardStream)));
    std::istringstream given(Join(commands_, "\n"));
    std::istream& in = commands_.empty() ? std::cin : given;
    at_terminal_ = commands_.empty() && isatty(STDIN_FILENO) != 0;
    Progress progress;
    progress.Show("rewriting");
    GRAFT_ASSIGN(const std::unique_ptr<RepeatableRun> run, run_flags_.Open(*this));
    if (picture_.wanted()) {
      GRAFT_TRY(StepShell::CheckIsFile("--picture", picture_.path));
      GRAFT_TRY(files().MayWrite("--picture", picture_.path));
    }
    GRAFT_ASSIGN(const Recording recording, Record(run->rerun));
    progress.Clear();
    Stepper stepper(*Inside(run->rules), run->graph(), run->rerun, recording, taken_back_);
    for (const std::string& name : breakpoints_) GRAFT_TRY(stepper.Break(name, false).status());
    if (!json_) Print(Greeting(*run, recording));

    StepShell shell(stepper, recording, picture_, files());
    bool failed = false;
    for (std::string line; !shell.has_quit() && ReadCommand(in, line);) {
      const absl::StatusOr<StepShell::Reply> reply = shell.Execute(line);
      failed |= !reply.ok();
      if (json_) {
        Print(DumpLine(ToJson(line, reply)));
      } else {
        reply.ok() ? Print(reply->text) : PrintError(reply.status());
      }
    }
    return failed && !at_terminal_ ? kBadInput : recording.failure.ok() ? kSuccess : kFinding;
  }

  RunFlags run_flags_;
  std::vector<std::string> breakpoints_;
  std::vector<std::string> commands_;
  bool taken_back_ = false;
  PictureFlags picture_;
  bool json_ = false;
  bool at_terminal_ = false;
};

const Registration<StepCommand> kStep(40, "step", "Walk through a run, one rewrite at a time",
                                      R"(  graft step model.onnx --rules my.graft
  graft step model.onnx --break fold_batch_norm --picture now.svg    drawn again at each stop
  graft step model.onnx --do 'goto 57' --do 'write halfway.onnx'
  printf 'break at conv1\ncontinue\nprint conv1\n' | graft step model.onnx

Commands: next, back, continue, reverse, goto, list, break, delete, print, why, show, picture,
write, help and quit. `help` tells more.)");

}  // namespace
}  // namespace graft::cli
