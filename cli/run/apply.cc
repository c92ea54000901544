#include "graft/apply.h"

#include <chrono>
#include <deque>

#include <nlohmann/json.hpp>

#include "cli/common/flags.h"
#include "cli/common/picture.h"
#include "cli/common/progress.h"
#include "cli/run/summary.h"
#include "formats/file.h"
#include "graft/picture.h"

namespace graft::cli {
namespace {

class Stopwatch {
 public:
  // Returns the seconds since the last call.
  double Lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// Freeing a model and its rules takes a tenth of a short run, and the process is about to end.
Model& NeverFreed(Model model) {
  static auto* const models = new std::deque<Model>;
  return models->emplace_back(std::move(model));
}

class ApplyCommand final : public Command {
  void Declare(Flags& flags) override {
    AddModel(flags, model_);
    flags
        .Add("-o,--out", output_, "FILE",
             "Where to write, or -; .graph and .json give text and JSON")
        .Required();
    rules_.Declare(flags);
    flags.Add("--report", report_, "FILE", "Write counts, times and origins as JSON");
    flags.Add("--max-rewrites", max_rewrites_, "N", "Stop after so many rewrites");
    about_model_.Declare(flags);
    flags.Add("--forbid", forbidden_, "OP,...", "Name each such node that is left, and exit with 1")
        .CommaSeparated();
    flags.Add("--trace", trace_, "FILE", "Write each rewrite as a line of JSON");
    picture_.DeclareWhole(flags);
    flags.Add("--check", check_, "Evaluate before and after, and write only if the results agree");
    flags.Add("--allow-unchecked", allow_unchecked_,
              "With --check, also write if some results cannot be evaluated");
    evaluation_.Declare(flags);
    shuffle_.Declare(flags);
    AddJson(flags, json_);
  }

  absl::StatusOr<ApplyOptions> Options(Progress& progress) const {
    ApplyOptions options = RunOptions(rules_, about_model_);
    options.max_rewrites = max_rewrites_;
    options.forbid = forbidden_;
    options.trace = {OutputPath(trace_), model_};
    options.details = json_ || !report_.empty();
    options.shuffle = shuffle_.seed();
    if (progress.active())
      options.on_progress = [&progress](std::string_view text) { progress.Show(text); };
    if (check_) {
      GRAFT_ASSIGN(CheckOptions check, evaluation_.Options());
      check.allow_unchecked = allow_unchecked_;
      options.check = std::move(check);
    } else if (evaluation_.any() || allow_unchecked_) {
      return Invalid("--input, --dim, --tolerance and --allow-unchecked are for --check");
    }
    return options;
  }

  absl::Status ClaimOutputs(const RuleSet& rules) {
    GRAFT_TRY(files().WritesModel("-o", output_, FileUses::Content::kRewritten, rules));
    GRAFT_TRY(files().Writes("--report", report_));
    GRAFT_TRY(picture_.Claim(files()));
    return files().Writes("--trace", trace_);
  }

  absl::StatusOr<Exit> Run() override {
    Progress progress;
    progress.Show("reading");
    Summary summary;
    Stopwatch clock;
    GRAFT_TRY(evaluation_.TellOfFiles(files()));
    GRAFT_ASSIGN(const ApplyOptions options, Options(progress));
    // Where TFLite cannot hold a node, the error names a rule that lowers it, which may be any.
    const bool may_need_advice = output_.ends_with(".tflite") && !model_.ends_with(".tflite");
    GRAFT_ASSIGN(const RuleSet rules,
                 rules_.Compile(*this, model_, may_need_advice ? nullptr : &options));
    summary.rules = clock.Lap();
    GRAFT_ASSIGN(Model loaded, Load(model_, rules));
    Model& model = NeverFreed(std::move(loaded));
    GRAFT_TRY(ClaimOutputs(rules));
    GRAFT_ASSIGN(about_model_.interface.format, model.FormatFor(output_));
    summary.read = clock.Lap();

    // The summary counts the nodes that `--output` cuts away as well.
    const int64_t nodes_loaded = model.node_count();
    summary.bytes_before = model.loaded_bytes();
    GRAFT_TRY(model.ChangeInterface(about_model_.interface));
    summary.rewrite = clock.Lap();
    GRAFT_ASSIGN(summary.report, Apply(model, options));
    summary.report.nodes_before = nodes_loaded;
    summary.rules += summary.report.seconds.planning;
    summary.rewrite += summary.report.seconds.rewriting;
    return Write(model, summary, progress);
  }

  absl::StatusOr<Exit> Write(Model& model, Summary& summary, Progress& progress) const {
    // It is opened first, so that a report which cannot be written leaves the output as it was.
    std::unique_ptr<OutputFile> report;
    if (!report_.empty()) {
      GRAFT_ASSIGN(report, OutputFile::Create(OutputPath(report_)));
    }
    if (picture_.wanted()) {
      GRAFT_ASSIGN(const std::string dot, DrawModel(model, rules_.choice.backend));
      GRAFT_TRY(WritePicture(picture_.path, dot));
    }
    const bool is_accepted = !summary.report.check || summary.report.check->accepted;
    std::vector<std::string> warnings;
    Stopwatch clock;
    if (is_accepted) {
      progress.Show("writing");
      GRAFT_TRY(model.Save(OutputPath(output_), &warnings, &summary.bytes_after.emplace()));
    }
    summary.write = clock.Lap();
    const std::string json = report != nullptr || json_ ? Dump(ToJson(summary)) : "";
    progress.Clear();
    PrintWarnings(warnings);
    if (report != nullptr) {
      GRAFT_TRY(report->Write(json));
      GRAFT_TRY(report->Commit());
    }
    Print(json_ ? json : ToText(summary, output_));
    const bool fits = summary.report.illegal.empty() || rules_.choice.partition;
    return is_accepted && fits && summary.report.forbidden.empty() ? kSuccess : kFinding;
  }

  std::string model_;
  std::string output_;
  RuleFlags rules_;
  ModelFlags about_model_;
  std::vector<std::string> forbidden_;
  std::string report_;
  std::string trace_;
  PictureFlags picture_;
  bool check_ = false;
  bool allow_unchecked_ = false;
  EvaluationFlags evaluation_;
  ShuffleFlag shuffle_;
  int64_t max_rewrites_ = INT64_MAX;
  bool json_ = false;
};

const Registration<ApplyCommand> kApply(10, "apply", "Rewrite a model, and print what changed",
                                        R"(  graft apply model.onnx -o out.onnx
  graft apply model.onnx -o out.onnx --rules my.graft
  graft apply model.onnx -o out.onnx --only fold_constants,transposes
  graft apply model.onnx -o out.onnx --disable fold_batch_norm
  graft apply model.onnx -o out.onnx --input-shape image=1,3,224,224 --forbid Shape
  graft apply model.onnx -o out.onnx --check --input image=cat.npy --trace run.jsonl
  graft apply model.onnx -o out.onnx --rules npu.graft --backend npu --partition --picture out.svg
  graft apply model.onnx -o model.graph --pipeline none
  zcat model.onnx.gz | graft apply - -o - | gzip > out.onnx.gz)");

}  // namespace
}  // namespace graft::cli
