#include "tests/support/support.h"

#include <cstdlib>

#include "driver/rules.h"
#include "driver/selection.h"
#include "dsl/graph/graph_text.h"
#include "formats/file.h"

namespace graft::testing {
namespace {

// CTest sets it too, but a test program may be run by hand. The programs that tests start inherit
// it.
[[gnu::constructor]] void VerifyGraphsInEveryRun() { setenv("GRAFT_VERIFY_GRAPHS", "1", 1); }

}  // namespace

const std::shared_ptr<const Program>& BuiltIns() {
  static const std::shared_ptr<const Program> kProgram = Must(LoadRules({})).program;
  return kProgram;
}

absl::StatusOr<Loaded> LoadTexts(const std::map<std::string, std::string>& files) {
  LoadRequest request = StandardRequest({"main.graft"});
  request.tests = LoadRequest::Tests::kOwn;
  request.read = [&files](const std::string& path) -> absl::StatusOr<std::string> {
    if (!files.contains(path)) return Invalid(path, ": there is no such file");
    return files.at(path);
  };
  Diagnostics diagnostics;
  return Load(request, diagnostics);
}

std::shared_ptr<const Program> ProgramFrom(std::string_view rules) {
  return Must(LoadTexts({{"main.graft", std::string(rules)}})).program;
}

Graph GraphFrom(std::string_view text, const std::shared_ptr<const Program>& program) {
  const bool has_target = text.find("target") < text.find("graph");
  const std::string whole = Cat(has_target ? "" : "target onnx ", text);
  return Must(ReadGraphText({"test.graph", whole}, CatalogOf(program)));
}

absl::StatusOr<RewriteReport> RewriteWith(const Program& program, Graph& graph,
                                          const RewriteOptions& options) {
  const bool has_own_files =
      std::ranges::count(program.transforms, false, &Transform::built_in) > 0;
  GRAFT_ASSIGN(const Plan plan, ChoosePlan(program, graph.dialect(), {has_own_files}));
  return Rewrite(graph, plan, options);
}

std::string SourcePath(std::string_view relative) { return Cat(GRAFT_SOURCE_DIR, '/', relative); }

std::string SourceText(std::string_view relative) {
  return std::string(Must(MappedFile::Open(SourcePath(relative)))->bytes());
}

}  // namespace graft::testing
