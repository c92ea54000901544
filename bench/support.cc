#include "bench/support.h"

#include "driver/rules.h"
#include "driver/selection.h"
#include "dsl/graph/graph_text.h"

namespace graft::bench {

std::shared_ptr<const Program> ProgramFrom(const std::string& rules) {
  LoadRequest request = StandardRequest(std::vector<std::string>(!rules.empty(), "bench.graft"));
  request.read = [&rules](const std::string& /*path*/) { return rules; };
  Diagnostics diagnostics;
  return Must(Load(request, diagnostics)).program;
}

Graph GraphFrom(const std::string& text, const std::shared_ptr<const Program>& program) {
  return Must(ReadGraphText({"bench.graph", text}, CatalogOf(program)));
}

Plan PlanFor(const Program& program, const Dialect& dialect) {
  const bool has_own_files =
      std::ranges::count(program.transforms, false, &Transform::built_in) > 0;
  return Must(ChoosePlan(program, dialect, {has_own_files}));
}

}  // namespace graft::bench
