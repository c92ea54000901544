#include "tools/extract/extract.h"

#include <filesystem>

#include <nlohmann/json.hpp>

#include "cli/common/flags.h"
#include "cli/common/output.h"
#include "cli/inspect/inside.h"
#include "dsl/graph/graph_text.h"
#include "formats/file.h"
#include "tools/describe/find_node.h"

namespace graft::cli {
namespace {

constexpr int64_t kUnset = -1;
constexpr int64_t kDefaultDepth = 2;

absl::StatusOr<std::vector<NodeId>> NodesNamed(const Graph& graph,
                                               const std::vector<std::string>& names) {
  std::vector<NodeId> nodes;
  for (const std::string& name : names) {
    GRAFT_ASSIGN(nodes.emplace_back(), FindNode(graph, name));
  }
  return nodes;
}

class Extract final : public Command {
  void Declare(Flags& flags) override {
    AddModel(flags, model_);
    flags.Add("--at", at_, "NODE", "The piece's last node; it can be repeated").Required();
    flags.Add("--depth", depth_, "N", "Take N levels of nodes, that one being the first (2)");
    flags.Add("--from", from_, "NODE",
              "Take all that lies below this node, whose result becomes an input");
    flags.Add("-o,--out", output_, "FILE",
              "Where to write, or -; a model keeps its format, unless this is .graph or .json");
    flags.Add("--rule", rule_, "Make a rule that matches the piece");
    flags.Add("--test", test_, "Make a `test` block of the piece");
    flags.Add("--rules", rules_, "FILE_OR_DIR", "Files that declare the model's dialects");
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    GRAFT_ASSIGN(const api::RuleSet rules, CompileFor(model_, rules_));
    GRAFT_ASSIGN(const api::Model loaded, Load(model_, rules));
    LoadedModel& model = Inside(loaded);
    GRAFT_TRY(files().WritesModel("-o", output_, FileUses::Content::kOther, rules));
    GRAFT_ASSIGN(const std::vector<NodeId> roots, NodesNamed(model.graph, at_));
    GRAFT_ASSIGN(const std::vector<NodeId> cuts, NodesNamed(model.graph, from_));
    const int64_t depth = depth_ != kUnset ? depth_ : cuts.empty() ? kDefaultDepth : INT64_MAX;
    GRAFT_ASSIGN(const std::vector<NodeId> piece, ChoosePiece(model.graph, roots, depth, cuts));
    Json json = {{"version", 1}, {"nodes", piece.size()}};
    GRAFT_ASSIGN(const std::string text,
                 rule_ || test_ ? AsRuleFile(model.graph, piece) : AsModel(model, piece, json));
    if (output_.empty())
      json["text"] = text;
    else
      json["file"] = output_;
    Print(json_ ? Dump(json) : text);
    return kSuccess;
  }

  // These two return what to print.
  absl::StatusOr<std::string> AsRuleFile(Graph& graph, const std::vector<NodeId>& piece) const {
    std::error_code absent;
    if (!IsStandardOutput(output_) && std::filesystem::file_size(output_, absent) > 0 && !absent) {
      return Invalid(
          output_,
          " exists, and may hold your rules; remove it, or add a test to it with `--test >> ",
          output_, '`');
    }
    std::vector<std::string> items;
    // A test alone is printed so that it can be appended to a file.
    if (rule_ || !output_.empty()) items.push_back(Cat("target ", graph.dialect().name, '\n'));
    if (rule_) {
      GRAFT_ASSIGN(items.emplace_back(), RuleSkeleton(graph, piece, "my_rule"));
    }
    if (test_) {
      GRAFT_ASSIGN(Graph extracted, ExtractGraph(graph, piece));
      items.push_back(TestBlock(std::move(extracted), Join(at_)));
    }
    std::string text = Cat(items.size() == 1 ? "\n" : "", Join(items, "\n"));
    if (output_.empty()) return text;
    GRAFT_TRY(WriteFile(OutputPath(output_), text));
    return Cat(output_, ": ", rule_ ? "a rule" : "", rule_ && test_ ? " and " : "",
               test_ ? "a test" : "", " for ", Plural(piece.size(), "node"), '\n');
  }

  absl::StatusOr<std::string> AsModel(LoadedModel& model, const std::vector<NodeId>& piece,
                                      Json& json) const {
    GRAFT_ASSIGN(Graph graph, ExtractGraph(model.graph, piece));
    const Region& main = graph.region(Graph::kMain);
    json["nodes"] = main.nodes.size();
    json["inputs"] = json["outputs"] = Json::array();
    std::string ends;
    for (const ValueId input : main.inputs) {
      json["inputs"].push_back(graph.name(input));
      Append(ends, "  input ", graph.name(input), ": ", graph.declared_type(input).ToString(),
             '\n');
    }
    for (const Port& port : main.ports) {
      json["outputs"].push_back(port.name);
      Append(ends, "  output ", port.name, ": ", port.type.ToString(), '\n');
    }
    if (output_.empty()) return PrintGraph(graph, {.brief = true});
    GRAFT_ASSIGN(const FormatId format, OutputFormat(model, output_));
    GRAFT_ASSIGN(const int64_t bytes, WriteModel(graph, format, OutputPath(output_)));
    const size_t added = main.nodes.size() - piece.size();
    return Cat(output_, ": ", Plural(main.nodes.size(), "node"), ", ", bytes, " bytes",
               added == 0 ? "" : Cat(" (", added, " taken because no input can stand for them)"),
               '\n', ends);
  }

  std::string model_;
  std::string output_;
  std::vector<std::string> at_;
  std::vector<std::string> from_;
  std::vector<std::string> rules_;
  int64_t depth_ = kUnset;
  bool rule_ = false;
  bool test_ = false;
  bool json_ = false;
};

const Registration<Extract> kExtract(
    60, "extract", "Take a piece of a model as a small model, a rule that matches it, or a test",
    R"(  graft extract model.onnx --at relu7 --depth 3                    look at the piece
  graft extract model.onnx --at relu7 --from relu4 -o block.onnx   a small model
  graft extract model.onnx --at relu7 --rule --test -o my.graft    a file to start from
  graft extract model.onnx --at relu7 --test >> my.graft           one more test)");

}  // namespace
}  // namespace graft::cli
