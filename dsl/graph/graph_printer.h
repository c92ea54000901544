// Prints parts of a graph as text, for the tools that embed them in tests and reports.
#pragma once

#include <functional>
#include <string>

#include "engine/ir/graph.h"
#include "engine/ir/names.h"

namespace graft {

// The graph must outlive the printer, unchanged.
class GraphPrinter {
 public:
  struct Options {
    bool brief = false;  // As in PrintOptions.
    // If it is set, what it returns for a constant, unless empty, stands for its elements.
    std::function<std::string(const Tensor&)> elements;
    // If it is set, the constants that the text may name without defining them.
    std::function<bool(ValueId, std::string_view name)> is_predefined;
  };

  GraphPrinter(const Graph& graph, Options options)
      : graph_(graph), options_(std::move(options)), names_(graph) {}

  // Each of these texts starts at the cursor and has no final line end. Further lines start with
  // `indent`.
  std::string RegionText(RegionId id, const std::string& indent);
  std::string BodyText(RegionId id, const std::string& indent);  // From `{` to `}`.
  // Prints a node on one line, without its subgraphs and the names and large data of constants.
  std::string NodeLine(NodeId node);
  // Prints an operand as NodeLine does.
  std::string OperandText(ValueId operand) const;

 private:
  void PrintHeader(RegionId id);
  void PrintBody(RegionId id, const std::string& outer);
  void PrintNode(NodeId node, const std::string& indent, bool one_line);
  std::string Operand(const OpDef& op, const ArgDef& arg, ValueId operand, bool one_line) const;
  bool IsPredefined(ValueId value) const;
  bool IsInline(ValueId value, bool one_line = false) const;
  std::string TensorText(const Tensor& tensor, const std::optional<Quantization>& q) const;
  std::string Constant(ValueId value) const;
  std::string Typed(ValueId value, bool with_type = true) const;

  const Graph& graph_;
  Options options_;
  ValueNames names_;
  std::string out_;
};

}  // namespace graft
