#include <chrono>
#include <cstdio>

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "cli/output.h"
#include "driver/constraints.h"
#include "driver/model.h"
#include "driver/needs.h"
#include "driver/rules.h"
#include "engine/rewriter.h"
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

struct Request {
  std::string model;
  std::string output;
  RuleFlags rules;
  ModelFlags about_model;
  std::vector<std::string> forbidden;
  std::string report;
  int64_t max_rewrites = INT64_MAX;
  bool json = false;
};

struct Summary {
  int64_t nodes_before, nodes_after, bytes_before, bytes_after;
  RewriteReport report;
  double read, rules, rewrite, write;
  std::vector<std::string> forbidden;  // The nodes that are left.
};

Json ToJson(const Summary& s) {
  Json rules = Json::array();
  for (const RewriteReport::RuleCount& count : s.report.rules) {
    rules.push_back(
        {{"name", count.rule->name}, {"rewrites", count.rewrites}, {"refusals", count.refusals}});
    if (count.refusals > 0) rules.back()["first_refusal"] = count.first_refusal;
  }
  return {{"version", 1},
          {"nodes_before", s.nodes_before},
          {"nodes_after", s.nodes_after},
          {"bytes_before", s.bytes_before},
          {"bytes_after", s.bytes_after},
          {"rewrites", s.report.rewrites},
          {"stopped_early", s.report.stopped_early},
          {"rules", rules},
          {"forbidden", s.forbidden},
          {"seconds",
           {{"read", s.read}, {"rules", s.rules}, {"rewrite", s.rewrite}, {"write", s.write}}}};
}

std::string ToText(const Summary& s, const Request& flags) {
  std::string text =
      Cat(flags.output, ": ", s.nodes_before, " -> ", Plural(s.nodes_after, "node"), ", ",
          s.bytes_before, " -> ", s.bytes_after, " bytes, ", Plural(s.report.rewrites, "rewrite"),
          absl::StrFormat(" in %.0f ms\n", 1000 * (s.read + s.rules + s.rewrite + s.write)));
  for (const RewriteReport::RuleCount& count : s.report.rules) {
    if (count.rewrites > 0) text += absl::StrFormat("%7d  %s\n", count.rewrites, count.rule->name);
  }
  for (const RewriteReport::RuleCount& count : s.report.rules) {
    if (count.refusals == 0) continue;
    Append(text, "refused: ", count.rule->name,
           count.refusals > 1 ? Cat(" at ", count.refusals, " nodes, first") : "", " at ",
           count.first_refusal, '\n');
  }
  for (const std::string& node : s.forbidden) Append(text, "forbidden: ", node, '\n');
  return s.report.stopped_early ? text + "stopped by --max-rewrites\n" : text;
}

absl::StatusOr<RewriteReport> RewriteAsTold(Graph& graph, const Plan& plan, const Request& flags) {
  RewriteOptions options = {.max_rewrites = flags.max_rewrites};
  GRAFT_ASSIGN(options.input_ranges, ParseAssumptions(graph, flags.about_model.assumptions));
  GRAFT_ASSIGN(SkippedNodes skipped,
               SkippedNodes::Matching(graph, flags.about_model.skipped_nodes));
  if (!flags.about_model.skipped_nodes.empty()) options.overseer = &skipped;
  return Rewrite(graph, plan, options);
}

absl::StatusOr<Exit> Apply(const Request& flags) {
  Summary summary = {};
  Stopwatch watch;
  GRAFT_ASSIGN(const Loaded loaded,
               LoadRules(flags.rules.files, DialectsNeeded(flags.model, flags.rules.selection())));
  summary.rules = watch.Lap();
  GRAFT_ASSIGN(Model model, ReadModel(flags.model, loaded.program));
  GRAFT_ASSIGN(const Format format, OutputFormat(model, flags.output));
  summary.read = watch.Lap();
  GRAFT_ASSIGN(const Plan plan,
               ChoosePlan(*loaded.program, model.graph.dialect(), flags.rules.selection()));
  summary.rules += watch.Lap();

  summary.nodes_before = model.graph.node_count();
  summary.bytes_before = model.bytes;
  GRAFT_TRY(CheckOperatorNames(model.graph, flags.forbidden));
  GRAFT_TRY(ChangeInterface(model.graph, flags.about_model.interface, format));
  GRAFT_ASSIGN(summary.report, RewriteAsTold(model.graph, plan, flags));
  for (const NodeId node : NodesOfOperators(model.graph, flags.forbidden))
    summary.forbidden.push_back(model.graph.Describe(node));
  summary.nodes_after = model.graph.node_count();
  summary.rewrite = watch.Lap();

  // Opened first, so that a report which cannot be written leaves the output as it was.
  std::unique_ptr<OutputFile> report;
  if (!flags.report.empty()) {
    GRAFT_ASSIGN(report, OutputFile::Create(flags.report));
  }
  std::vector<std::string> warnings;
  GRAFT_ASSIGN(summary.bytes_after, WriteModel(model.graph, format, flags.output, &warnings));
  for (const std::string& warning : warnings)
    std::fputs(Cat("graft: warning: ", warning, '\n').c_str(), stderr);
  summary.write = watch.Lap();
  if (report != nullptr) {
    GRAFT_TRY(report->Write(Dump(ToJson(summary))));
    GRAFT_TRY(report->Commit());
  }
  Print(flags.json ? Dump(ToJson(summary)) : ToText(summary, flags));
  return summary.forbidden.empty() ? kSuccess : kFinding;
}

class ApplyCommand final : public Command {
  void Declare(Flags& flags) override {
    AddModel(flags, request_.model);
    flags
        .Add("-o,--out", request_.output, "FILE",
             "Where to write; .graph and .json give text and JSON")
        .Required();
    request_.rules.Declare(flags);
    flags.Add("--report", request_.report, "FILE", "Write counts and times as JSON");
    flags.Add("--max-rewrites", request_.max_rewrites, "N", "Stop after so many rewrites");
    request_.about_model.Declare(flags);
    flags
        .Add("--forbid", request_.forbidden, "OP,...",
             "Name each such node that is left, and exit with 1")
        .CommaSeparated();
    AddJson(flags, request_.json);
  }
  absl::StatusOr<Exit> Run() override { return Apply(request_); }

  Request request_;
};

const Registration<ApplyCommand> kApply(10, "apply", "Rewrite a model, and print what changed",
                                        R"(  graft apply model.onnx -o out.onnx
  graft apply model.onnx -o out.onnx --rules my.graft
  graft apply model.onnx -o out.onnx --only fold_constants,transposes
  graft apply model.onnx -o out.onnx --disable fold_batch_norm
  graft apply model.onnx -o out.onnx --input-shape image=1,3,224,224 --forbid Shape
  graft apply model.onnx -o model.graph --pipeline none)");

}  // namespace
}  // namespace graft::cli
