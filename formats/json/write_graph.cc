// A graph as JSON, with one value, node or output a line, so that line tools and diffs work on it.
#include <nlohmann/json.hpp>

#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "formats/json/graph_json.h"
#include "formats/json/values.h"

namespace graft {
namespace json {
namespace {

class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph), ids_(graph.value_limit()) {}

  std::string Write() && {
    Append(out_, "{\"version\":", kVersion,
           ",\"dialect\":", WriteText(graph_.dialect().name).dump());
    out_ += ",\"graph\":";
    WriteRegion(Graph::kMain);
    std::vector<RegionId> functions = TopRegions(graph_);
    std::erase(functions, Graph::kMain);
    WriteList("functions", functions, [this](RegionId id) { WriteRegion(id); });
    out_ += "}\n";
    return std::move(out_);
  }

 private:
  void NewLine() {
    out_ += '\n';
    out_.append(2 * depth_, ' ');
  }

  // A further member of the open object, unless the list is empty.
  template <typename Items, typename WriteItem>
  void WriteList(std::string_view key, const Items& items, WriteItem write) {
    if (items.empty()) return;
    out_ += ',';
    ++depth_;
    NewLine();
    Append(out_, '"', key, "\":[");
    ++depth_;
    for (const auto& item : items) {
      if (&item != &items.front()) out_ += ',';
      NewLine();
      write(item);
    }
    depth_ -= 2;
    out_ += ']';
  }

  // Leaves the object open for further members. It must have some already.
  void Open(const Out& object) {
    out_ += object.dump();
    out_.pop_back();
  }

  void WriteRegion(RegionId id) {
    const Region& region = graph_.region(id);
    Out heading = {{"name", WriteText(region.name)}};
    if (!region.domain.empty()) heading["domain"] = WriteText(region.domain);
    for (const auto& [domain, version] : region.versions) {
      heading["versions"].push_back(Out::array({WriteText(domain), version}));
    }
    Open(heading);
    WriteList("properties", region.properties, [this](const auto& property) {
      out_ += Out::array({WriteText(property.first), WriteText(property.second)}).dump();
    });
    const auto define = [this](ValueId value) { out_ += Define(value).dump(); };
    WriteList("inputs", region.inputs, define);
    WriteList("constants", graph_.Constants(id).ToVector(), define);
    WriteList("nodes", OrderedNodes(graph_, id), [this](NodeId node) { WriteNode(node); });
    WriteList("outputs", region.ports, [&](const Port& port) {
      WritePort(port, graph_.operand(region.exit, &port - region.ports.data()));
    });
    out_ += '}';
  }

  Out Define(ValueId id) {
    if (graph_.value(id).kind == ValueKind::kAbsent) return {};
    Out out = {{"id", ids_[id.index] = next_id_++}};
    if (!graph_.name(id).empty()) out["name"] = WriteText(graph_.name(id));
    if (graph_.declared_type(id) != Type()) out["type"] = WriteType(graph_.declared_type(id));
    if (const Tensor* tensor = graph_.constant(id)) out["tensor"] = WriteTensor(*tensor);
    if (const Tensor* tensor = graph_.input_default(id)) out["default"] = WriteTensor(*tensor);
    return out;
  }

  void WritePort(const Port& port, ValueId value) {
    Out out = {{"name", WriteText(port.name)}, {"value", ids_[value.index]}};
    if (port.type != Type()) out["type"] = WriteType(port.type);
    if (port.hidden) out["hidden"] = true;
    out_ += out.dump();
  }

  void WriteNode(NodeId id) {
    const OpDef& op = graph_.op(id);
    Out out = {{"op", WriteText(op.name)}};
    if (!op.declared()) out["domain"] = WriteText(op.domain);
    if (op.declared() && op.dialect != &graph_.dialect()) out["dialect"] = op.dialect->name;
    if (!graph_.name(id).empty()) out["name"] = WriteText(graph_.name(id));
    Out operands = Out::array();
    for (const ValueId operand : graph_.Operands(id)) {
      operands.push_back(operand ? Out(ids_[operand.index]) : Out());
    }
    out["operands"] = std::move(operands);
    Out& outputs = out["outputs"] = Out::array();
    for (const ValueId output : graph_.outputs(id)) outputs.push_back(Define(output));
    Open(out);
    WriteParams(id);
    out_ += '}';
  }

  void WriteParams(NodeId id) {
    bool first = true;
    for (int i = 0; i < graph_.op(id).num_params(); ++i) {
      const Datum& value = graph_.params(id)[i];
      if (value.is_none()) continue;
      out_ += std::exchange(first, false) ? ",\"params\":[[" : ",[";
      Append(out_, WriteText(graph_.op(id).param(i).name).dump(), ',');
      if (value.Is(Datum::Kind::kRegion)) {
        out_ += "{\"graph\":";
        WriteRegion(value.region());
        out_ += '}';
      } else {
        out_ += WriteDatum(value).dump();
      }
      out_ += ']';
    }
    if (!first) out_ += ']';
  }

  const Graph& graph_;
  // Values are numbered as they are written, so that equal graphs give equal text.
  std::vector<uint32_t> ids_;
  uint32_t next_id_ = 0;
  std::string out_;
  size_t depth_ = 0;
};

}  // namespace
}  // namespace json

std::string WriteGraphJson(const Graph& graph) { return json::Writer(graph).Write(); }

}  // namespace graft
