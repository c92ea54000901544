#include "tools/step/bisect.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "api/trace.h"
#include "cli/common/check_summary.h"
#include "cli/common/picture.h"
#include "cli/common/progress.h"
#include "cli/inspect/repeatable_run.h"

namespace graft::cli {
namespace {

namespace fs = std::filesystem;

// As for `git bisect run`.
constexpr int kCannotTell = 125;

// Ctrl-C reaches the command too. It must neither count as a failure nor leave a model behind.
volatile std::sig_atomic_t interrupted = 0;

// A runtime may go by the name, and a model from a pipe has none.
std::string ExtensionFor(const std::string& model_path, FormatId format) {
  const std::string own = fs::path(model_path).extension().string();
  return own.empty() ? std::string(DescriptorOf(format).extension) : own;
}

// Judges a model by the user's command, which gets it as a file in a folder that lasts one try.
absl::StatusOr<Assessment> JudgeByCommand(std::vector<std::string> words, LoadedModel& model,
                                          const std::string& model_path) {
  const auto handler = std::signal(SIGINT, [](int /*signal*/) { interrupted = 1; });
  const absl::Cleanup restore = [handler] { std::signal(SIGINT, handler); };
  std::error_code error;
  std::string folder = fs::temp_directory_path(error) / "graft-bisect-XXXXXX";
  if (error || mkdtemp(folder.data()) == nullptr)
    return Invalid("cannot make a temporary folder: ", std::strerror(errno));
  const absl::Cleanup remove = [&] { fs::remove_all(folder, error); };
  const std::string path = fs::path(folder) / ("model" + ExtensionFor(model_path, model.format));
  GRAFT_TRY(WriteModel(model.graph, model.format, path).status());

  std::vector<char*> argv;
  for (std::string& word : words) {
    absl::StrReplaceAll({{"{}", path}}, &word);
    argv.push_back(word.data());
  }
  argv.push_back(nullptr);
  // What it prints is no result of ours, and the signals that we ignore it should not.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (failure != 0 || waitpid(child, &status, 0) != child)
    return Invalid("cannot run `", words[0], "`: ", std::strerror(failure != 0 ? failure : errno));

  if (interrupted != 0) return absl::CancelledError("interrupted");
  if (WIFSIGNALED(status))
    return Assessment{Assessment::kBad, Cat("the command dies of signal ", WTERMSIG(status))};
  const int exit = WEXITSTATUS(status);
  return Assessment{exit == 0             ? Assessment::kGood
                    : exit == kCannotTell ? Assessment::kUnknown
                                          : Assessment::kBad,
                    Cat("the command exits with ", exit)};
}

const RewriteRecord& Numbered(const Recording& recording, size_t number) {
  return recording.steps[recording.kept[number - 1]];
}

Json ToJson(const Recording& recording, const std::optional<Boundary>& boundary, int runs) {
  Json json = {{"version", 1}, {"rewrites", recording.kept.size()}, {"runs", runs}};
  Json suspects = Json::array();
  for (size_t number = boundary ? boundary->good + 1 : 1; boundary && number <= boundary->bad;
       ++number)
    suspects.push_back(RewriteJson(Numbered(recording, number)));
  json["suspects"] = suspects;
  if (boundary) json["failure"] = boundary->detail;
  return json;
}

std::string ToText(const Recording& recording, const Boundary& boundary, int runs,
                   std::string_view sizes) {
  const RewriteRecord& last = Numbered(recording, boundary.bad);
  const std::string count = Cat(" of ", recording.kept.size());
  const std::string end =
      Cat("after it, ", boundary.detail, '\n', sizes, "found in ", Plural(runs, "run"), '\n');
  if (boundary.good + 1 == boundary.bad) {
    return Cat("rewrite ", boundary.bad, count, " is at fault: ", Headline(last), "\n  ",
               last.transform->span.Location(), '\n', DiffText(last), end);
  }
  std::string text = Cat("one of rewrites ", boundary.good + 1, " to ", boundary.bad, count,
                         " is at fault; between them, ", boundary.unknown, '\n');
  std::map<const Transform*, size_t> counts;
  for (size_t number = boundary.good + 1; number <= boundary.bad; ++number)
    ++counts[Numbered(recording, number).transform];
  for (size_t number = boundary.good + 1; number <= boundary.bad; ++number) {
    const RewriteRecord& record = Numbered(recording, number);
    const size_t times = std::exchange(counts[record.transform], 0);
    if (times == 0) continue;
    Append(text, "  ", number, ": ", Headline(record),
           times > 1 ? Cat(", and ", times - 1, " more") : "", '\n');
  }
  return text + end;
}

class BisectCommand final : public Command {
  void Declare(Flags& flags) override {
    run_flags_.Declare(flags);
    flags.Add("COMMAND", command_, "",
              "After `--`: exits with 0 if the model {} is good, or 125 if it cannot tell");
    evaluation_.Declare(flags);
    picture_.Declare(flags);
    AddJson(flags, json_);
  }

  absl::Status Prepare() {
    const auto has_place = [](const std::string& word) { return word.find("{}") != word.npos; };
    if (!command_.empty() && std::ranges::none_of(command_, has_place))
      return Invalid("the command `", Join(command_, " "), "` needs {} for the model's path");
    if (!command_.empty() && evaluation_.any())
      return Invalid("--input, --dim and --tolerance have no effect on a command");
    progress_.Show("rewriting");
    GRAFT_TRY(evaluation_.TellOfFiles(files()));
    GRAFT_ASSIGN(run_, run_flags_.Open(*this));
    GRAFT_TRY(picture_.Claim(files()));
    if (command_.empty()) {
      GRAFT_ASSIGN(const api::CheckOptions check, evaluation_.Options());
      GRAFT_ASSIGN(CompareOptions options, api::SetUpCheck(run_->original, check, run_->setup));
      options.progress = [this](std::string_view text) {
        progress_.Show(Cat("run ", runs_, ": ", text));
      };
      by_results_.emplace(run_->graph(), std::move(options));
    }
    GRAFT_ASSIGN(recording_, Record(run_->rerun));
    return recording_.failure;
  }

  size_t StepsUntil(size_t rewrites) const {
    return rewrites == 0 ? 0 : recording_.kept[rewrites - 1] + 1;
  }

  absl::StatusOr<Assessment> Judge(size_t rewrites) {
    progress_.Show(Cat("run ", ++runs_, ": rewriting"));
    GRAFT_ASSIGN(ModelAtStep moment, RunUntil(run_->rerun, StepsUntil(rewrites)));
    if (by_results_) return by_results_->Judge(moment);
    progress_.Clear();
    return JudgeByCommand(command_, moment.model, run_flags_.model);
  }

  // Nothing if the model is good at the end.
  absl::StatusOr<std::optional<Boundary>> Search() {
    const size_t rewrites = recording_.kept.size();
    if (by_results_ && rewrites == 0 && !by_results_->CheckPromises()) return std::nullopt;
    if (!by_results_) {
      GRAFT_ASSIGN(const Assessment first, Judge(0));
      if (first.kind != Assessment::kGood) return Invalid("before any rewrite, ", first.detail);
      if (rewrites == 0) return std::nullopt;
    }
    GRAFT_ASSIGN(const Assessment last, Judge(rewrites));
    if (by_results_) trials_ = api::TrialsOf(by_results_->trials());
    if (last.kind == Assessment::kGood) return std::nullopt;
    if (last.kind == Assessment::kUnknown) {
      return Invalid(
          "cannot tell whether the rewritten model is good: ", last.detail,
          by_results_ ? "\nGive a command that runs it: graft bisect MODEL -- COMMAND {}" : "");
    }
    GRAFT_ASSIGN(Boundary boundary,
                 Bisect(rewrites, last.detail, [this](size_t count) { return Judge(count); }));
    return boundary;
  }

  void PrintFailureAtStart(const std::string& detail) {
    progress_.Clear();
    Json json = ToJson(recording_, std::nullopt, runs_);
    json["failure"] = detail;
    Print(json_ ? Dump(json) : Cat("no rewrite is at fault: ", detail, '\n'));
  }

  void PrintOutcome(const std::optional<Boundary>& boundary) {
    progress_.Clear();
    if (json_) {
      Json json = ToJson(recording_, boundary, runs_);
      if (by_results_) json["trials"] = TrialsJson(trials_);
      Print(Dump(json));
    } else if (boundary) {
      Print(ToText(recording_, *boundary, runs_, DifferingTrialText(trials_)));
    } else {
      Print(Cat(by_results_ ? "the results agree" : "the command succeeds", " after ",
                Plural(recording_.kept.size(), "rewrite"), '\n', AgreeingTrialsText(trials_)));
    }
  }

  absl::StatusOr<Exit> Run() override {
    const absl::Cleanup wipe = [this] { progress_.Clear(); };
    GRAFT_TRY(Prepare());
    const auto broken = by_results_ ? by_results_->CheckPromises() : std::nullopt;
    if (broken && broken->is_certain) {
      PrintFailureAtStart(broken->detail);
      return kFinding;
    }
    GRAFT_ASSIGN(const std::optional<Boundary> boundary, Search());
    PrintOutcome(boundary);
    if (boundary && picture_.wanted()) {
      GRAFT_ASSIGN(const ModelAtStep moment,
                   RunUntil(run_->rerun, StepsUntil(boundary->bad), picture_.radius));
      GRAFT_TRY(WritePicture(picture_.path, moment.picture));
    }
    return boundary ? kFinding : kSuccess;
  }

  RunFlags run_flags_;
  std::vector<std::string> command_;
  EvaluationFlags evaluation_;
  PictureFlags picture_;
  bool json_ = false;

  Progress progress_;
  std::unique_ptr<RepeatableRun> run_;
  std::optional<ResultJudge> by_results_;
  Recording recording_;
  std::vector<api::ResultCheck::Trial> trials_;  // They are of the model after all rewrites.
  int runs_ = 0;
};

const Registration<BisectCommand> kBisect(
    45, "bisect", "Find the rewrite that changes a model's results",
    R"(  graft bisect model.onnx --rules my.graft        by graft's evaluator, on seeded inputs
  graft bisect model.onnx --input ids=ids.npy --tolerance 1e-3
  graft bisect model.tflite -- python3 accuracy.py {}    by a command of your own

The exit status is 1 if a rewrite, or --input-shape, is at fault.)");

}  // namespace
}  // namespace graft::cli
