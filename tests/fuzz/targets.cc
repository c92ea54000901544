#include "tests/fuzz/targets.h"

#include <map>

#include "driver/model.h"
#include "driver/rules.h"
#include "driver/selection.h"
#include "dsl/syntax/formatter.h"
#include "tests/support/support.h"
#include "tools/lint/lint.h"
#include "tools/test/run_test.h"

namespace graft::fuzz {
namespace {

using testing::BuiltIns;
using testing::Must;

constexpr char kFile[] = "fuzz.graft";

absl::Status RunRules(std::string_view text) {
  Diagnostics diagnostics;
  if (const auto once = FormatSource({kFile, text}, diagnostics); once.ok()) {
    GRAFT_ASSIGN(const std::string twice, FormatSource({kFile, *once}, diagnostics));
    if (twice != *once) return Invalid("formatting twice changes the text");
  }
  LoadRequest request = StandardRequest({kFile});
  // The built-in rules would take most of the time.
  std::erase_if(request.built_in, [](const SourceFile& file) {
    return !file.path.starts_with("<built-in>/rules/dialects/");
  });
  request.dialects = {"loco"};
  request.tests = LoadRequest::Tests::kOwn;
  request.read = [text](const std::string& path) -> absl::StatusOr<std::string> {
    if (path != kFile) return absl::NotFoundError(path);
    return std::string(text);
  };
  const absl::StatusOr<Loaded> loaded = Load(request, diagnostics);
  if (!loaded.ok()) return absl::OkStatus();
  Linter().Check(loaded->program, kFile);
  for (const TestCase& test : loaded->tests) RunTest(test);
  return absl::OkStatus();
}

std::string_view TargetOf(FormatId format) {
  if (format == FormatId::kOnnx) return "onnx";
  if (format == FormatId::kGraphDef) return "graphdef";
  return format == FormatId::kTflite || format == FormatId::kCircle ? "tflite" : "text";
}

// Those that a graph that came as text can be written in.
std::vector<FormatId> FormatsOf(const LoadedModel& model) {
  std::vector<FormatId> formats;
  for (const char* name : {"m.graph", "m.json", "m.onnx", "m.tflite", "m.circle", "m.pb"}) {
    if (const auto format = OutputFormat(model, name); format.ok()) formats.push_back(*format);
  }
  return formats;
}

const Plan& DefaultPlan(const Dialect& dialect) {
  static std::map<const Dialect*, Plan> plans;
  const auto [entry, is_new] = plans.try_emplace(&dialect);
  if (is_new) entry->second = Must(ChoosePlan(*BuiltIns(), dialect, {}));
  return entry->second;
}

absl::Status RunModel(std::string_view target, std::string_view bytes) {
  absl::StatusOr<LoadedModel> model = ParseModel(std::string(bytes), BuiltIns());
  if (!model.ok() || TargetOf(model->format) != target) return absl::OkStatus();
  GRAFT_TRY(Rewrite(model->graph, DefaultPlan(model->graph.dialect())).status());
  for (const FormatId format : target == "text" ? FormatsOf(*model) : std::vector{model->format}) {
    std::string written;
    if (!WriteModel(model->graph, format, Destination(&written)).ok()) continue;
    const absl::Status read = ParseModel(std::move(written), BuiltIns()).status();
    if (!read.ok()) return InContext(Cat("what was written as ", TargetOf(format)), read);
  }
  return absl::OkStatus();
}

std::vector<std::string> RuleSeeds() {
  std::vector<std::string> seeds;
  const std::vector folders = {testing::SourcePath("rules"), testing::SourcePath("examples"),
                               testing::SourcePath("tests")};
  for (const std::string& path : Must(RuleFilesIn(folders)))
    seeds.emplace_back(Must(MappedFile::Open(path))->bytes());
  return seeds;
}

std::vector<std::string> ModelSeeds(std::string_view target) {
  LoadRequest request = StandardRequest({});
  request.tests = LoadRequest::Tests::kBuiltIn;
  Diagnostics diagnostics;
  const Loaded loaded = Must(Load(request, diagnostics));
  std::vector<std::string> seeds;
  for (const TestCase& test : loaded.tests) {
    LoadedModel model = {test.graph(), FormatId::kText, 0};
    for (const FormatId format : FormatsOf(model)) {
      std::string bytes;
      if (TargetOf(format) == target && WriteModel(model.graph, format, Destination(&bytes)).ok())
        seeds.push_back(std::move(bytes));
    }
  }
  return seeds;
}

}  // namespace

absl::Status Run(std::string_view target, std::string_view bytes) {
  return target == "rules" ? RunRules(bytes) : RunModel(target, bytes);
}

std::vector<std::string> Seeds(std::string_view target) {
  return target == "rules" ? RuleSeeds() : ModelSeeds(target);
}

}  // namespace graft::fuzz
