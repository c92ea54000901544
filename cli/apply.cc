#include "api/apply.h"

#include <chrono>
#include <cstdio>
#include <deque>

#include <nlohmann/json.hpp>

#include "cli/apply_watch.h"
#include "cli/library.h"
#include "cli/output.h"
#include "driver/constraints.h"
#include "formats/file.h"

namespace graft::cli {
namespace {

class Stopwatch {
 public:
  // The seconds since the last call.
  double Lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// Freeing a model and its rules takes a tenth of a short run, and the process is about to end.
api::Model& NeverFreed(api::Model model) {
  static auto* const models = new std::deque<api::Model>;
  return models->emplace_back(std::move(model));
}

struct Request {
  std::string model;
  std::string output;
  RuleFlags rules;
  ModelFlags about_model;
  std::vector<std::string> forbidden;
  std::string report;
  WatchFlags watch;
  int64_t max_rewrites = INT64_MAX;
  bool json = false;
};

// The library's run, with what the debugging flags add to it.
absl::Status RewriteAsTold(api::Model& model, const api::ApplyOptions& options,
                           const Request& flags, RunWatch& watch, Stopwatch& clock,
                           Summary& summary) {
  const auto& program = api::Bridge::Private(api::Bridge::Private(model).rules).program;
  const auto run = [&](Graph& graph, const Plan& plan,
                       RewriteOptions engine) -> absl::StatusOr<RewriteReport> {
    summary.rules += clock.Lap();
    GRAFT_TRY(watch.Start(flags.model, program, flags.about_model.interface, engine));
    if (flags.json || !flags.report.empty()) watch.AddDetails(engine);
    absl::StatusOr<RewriteReport> report = Rewrite(graph, plan, engine);
    GRAFT_TRY(watch.RunEnded(report.status()));
    summary.report = *report;
    return report;
  };
  GRAFT_ASSIGN(const api::Report report, api::Apply(model, options, run));
  summary.nodes_after = report.nodes_after;
  summary.undeclared = report.undeclared;
  return absl::OkStatus();
}

absl::Status ClaimOutputs(const Request& flags, const api::RuleSet& rules, FileUses& uses) {
  GRAFT_TRY(uses.WritesModel("-o", flags.output, FileUses::Content::kRewritten,
                             api::Bridge::Private(rules).program));
  GRAFT_TRY(uses.Writes("--report", flags.report));
  return uses.Writes("--trace", flags.watch.trace);
}

absl::StatusOr<Exit> Apply(const Request& flags, FileUses& uses) {
  Progress progress;
  progress.Show("reading");
  Summary summary;
  Stopwatch clock;
  const Selection selection = flags.rules.selection();
  GRAFT_TRY(flags.watch.evaluation.TellOfFiles(uses));
  GRAFT_ASSIGN(const api::RuleSet rules,
               CompileFor(flags.model, flags.rules.files, selection, uses));
  summary.rules = clock.Lap();
  GRAFT_ASSIGN(api::Model loaded, LoadModel(flags.model, rules, uses));
  api::Model& model = NeverFreed(std::move(loaded));
  GRAFT_TRY(ClaimOutputs(flags, rules, uses));
  GRAFT_ASSIGN(const Format format, OutputFormat(Inside(model), flags.output));
  summary.read = clock.Lap();

  Graph& graph = Inside(model).graph;
  summary.nodes_before = graph.node_count();
  summary.bytes_before = Inside(model).bytes;
  GRAFT_TRY(CheckOperatorNames(graph, flags.forbidden));
  GRAFT_ASSIGN(api::ApplyOptions options, Prepare(model, flags.about_model, selection, format));
  options.max_rewrites = flags.max_rewrites;
  summary.rewrite = clock.Lap();
  RunWatch watch(flags.watch, graph, progress);
  GRAFT_TRY(RewriteAsTold(model, options, flags, watch, clock, summary));
  for (const NodeId node : NodesOfOperators(graph, flags.forbidden))
    summary.forbidden.push_back(graph.Describe(node));
  summary.rewrite += clock.Lap();

  // Opened first, so that a report which cannot be written leaves the output as it was.
  std::unique_ptr<OutputFile> report;
  if (!flags.report.empty()) {
    GRAFT_ASSIGN(report, OutputFile::Create(OutputPath(flags.report)));
  }
  watch.FillDetails(summary);
  const bool may_write = watch.Check(summary);
  clock.Lap();
  std::vector<std::string> warnings;
  if (may_write) {
    progress.Show("writing");
    GRAFT_ASSIGN(summary.bytes_after,
                 api::Bridge::Write(model, format, OutputPath(flags.output), &warnings));
  }
  summary.write = clock.Lap();
  const std::string json = report != nullptr || flags.json ? Dump(ToJson(summary)) : "";
  progress.Clear();
  for (const std::string& warning : warnings)
    std::fputs(Cat("graft: warning: ", warning, '\n').c_str(), stderr);
  if (report != nullptr) {
    GRAFT_TRY(report->Write(json));
    GRAFT_TRY(report->Commit());
  }
  Print(flags.json ? json : ToText(summary, flags.output));
  return may_write && summary.forbidden.empty() ? kSuccess : kFinding;
}

class ApplyCommand final : public Command {
  void Declare(Flags& flags) override {
    AddModel(flags, request_.model);
    flags
        .Add("-o,--out", request_.output, "FILE",
             "Where to write, or -; .graph and .json give text and JSON")
        .Required();
    request_.rules.Declare(flags);
    flags.Add("--report", request_.report, "FILE", "Write counts, times and origins as JSON");
    flags.Add("--max-rewrites", request_.max_rewrites, "N", "Stop after so many rewrites");
    request_.about_model.Declare(flags);
    flags
        .Add("--forbid", request_.forbidden, "OP,...",
             "Name each such node that is left, and exit with 1")
        .CommaSeparated();
    request_.watch.Declare(flags);
    AddJson(flags, request_.json);
  }
  absl::StatusOr<Exit> Run() override { return Apply(request_, files()); }

  Request request_;
};

const Registration<ApplyCommand> kApply(10, "apply", "Rewrite a model, and print what changed",
                                        R"(  graft apply model.onnx -o out.onnx
  graft apply model.onnx -o out.onnx --rules my.graft
  graft apply model.onnx -o out.onnx --only fold_constants,transposes
  graft apply model.onnx -o out.onnx --disable fold_batch_norm
  graft apply model.onnx -o out.onnx --input-shape image=1,3,224,224 --forbid Shape
  graft apply model.onnx -o out.onnx --check --input image=cat.npy --trace run.jsonl
  graft apply model.onnx -o model.graph --pipeline none
  zcat model.onnx.gz | graft apply - -o - | gzip > out.onnx.gz)");

}  // namespace
}  // namespace graft::cli
