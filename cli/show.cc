#include "api/model.h"
#include "api/rules.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "dsl/graph_text.h"
#include "formats/json/graph_json.h"

namespace graft::cli {

absl::StatusOr<Exit> Show(const Flags& flags) {
  GRAFT_ASSIGN(const Loaded loaded, LoadRules(flags.rules));
  GRAFT_ASSIGN(Model model, ReadModel(flags.model, loaded.program));
  if (flags.types) DeclareInferredTypes(model.graph);
  Print(flags.json ? WriteGraphJson(model.graph) : PrintGraph(model.graph, {.brief = flags.brief}));
  return kSuccess;
}

}  // namespace graft::cli
