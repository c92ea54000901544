#include "cli/common_flags.h"

namespace graft::cli {

void AddJson(Flags& flags, bool& json) { flags.Add("--json", json, "Print JSON"); }

void AddModel(Flags& flags, std::string& path) {
  flags.Add("MODEL", path, "", "An ONNX, TFLite, Circle, GraphDef, .graph or graph JSON file")
      .Required();
}

void RuleFlags::Declare(Flags& flags) {
  flags.Add("--rules", files, "FILE_OR_DIR",
            "Run these files' `default` pipeline, or else all their rules");
  flags.Add("--pipeline", selection_.pipeline, "NAME", "Run this pipeline; `none` runs nothing");
  flags
      .Add("--only", selection_.only, "NAME,...",
           "Run these rules, groups and pipelines as one phase")
      .CommaSeparated()
      .Excludes("--pipeline");
  flags.Add("--enable", selection_.enable, "NAME,...", "Run this too").CommaSeparated();
  flags.Add("--disable", selection_.disable, "NAME,...", "Leave this out").CommaSeparated();
}

Selection RuleFlags::selection() const {
  Selection selection = selection_;
  selection.has_own_files = !files.empty();
  return selection;
}

void ModelFlags::Declare(Flags& flags) {
  flags.Add("--input-shape", interface.input_shapes, "NAME=1,3,224,224",
            "Give an input this shape; a word is a dynamic size");
  flags.Add("--output", interface.outputs, "NAME",
            "Keep this output, or cut the model at this tensor; the others go");
  flags.Add("--skip-node", skipped_nodes, "GLOB", "Let no rewrite match the nodes of these names");
  flags.Add("--assume", assumptions, "FACT",
            "Promise 'x in 0..9', 'seq >= 1', 'total == past + seq', names or declared");
}

}  // namespace graft::cli
