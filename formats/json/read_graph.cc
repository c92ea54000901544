// A graph from JSON. A value is defined before it is used, so there can be no cycle.
#include <absl/container/flat_hash_set.h>
#include <nlohmann/json.hpp>

#include "formats/json/graph_json.h"
#include "formats/json/values.h"

namespace graft {
namespace json {
namespace {

using Params = std::vector<std::pair<std::string, Datum>>;

std::pair<std::string, const In&> ReadPair(const In& pair) {
  if (Items(pair).size() != 2) throw Malformed("expected a pair, [name, value]");
  return {ReadText(pair[0]), pair[1]};
}

const Dialect& ReadDialect(const In& name, const Catalog& catalog) {
  const Dialect* dialect = catalog.FindDialect(ReadText(name));
  if (dialect == nullptr) {
    throw Malformed("no rule file that is loaded declares the dialect `", ReadText(name), '`');
  }
  return *dialect;
}

void ReadHeading(const In& in, Region& region) {
  region.name = ReadText(Optional(in, "name"));
  region.domain = ReadText(Optional(in, "domain"));
  for (const In& pair : Items(Optional(in, "versions"))) {
    const auto [domain, number] = ReadPair(pair);
    const int64_t version = ReadInteger(number);
    if (version < 0 || version > INT_MAX) throw Malformed("there is no version ", version);
    region.versions.emplace_back(domain, version);
  }
  for (const In& pair : Items(Optional(in, "properties"))) {
    const auto [name, value] = ReadPair(pair);
    region.properties.emplace_back(name, ReadText(value));
  }
}

class Reader {
 public:
  explicit Reader(Graph& graph) : graph_(graph) {}

  void ReadModel(const In& in) {
    Within("graph", -1, [&] { ReadRegion(Required(in, "graph"), Graph::kMain); });
    ForEach(in, "functions", [this](const In& item) { ReadRegion(item, graph_.AddRegion({})); });
  }

  // Where the reader was when it threw: "graph.nodes[3]".
  std::string Place() const {
    return Join(path_, ".", [](const auto& step) {
      return step.second < 0 ? Cat(step.first) : Cat(step.first, '[', step.second, ']');
    });
  }

 private:
  template <typename Read>
  void Within(const char* key, int64_t index, Read read) {
    path_.emplace_back(key, index);
    read();
    path_.pop_back();
  }

  template <typename Read>
  void ForEach(const In& object, const char* key, Read read) {
    int64_t index = 0;
    for (const In& item : Items(Optional(object, key))) Within(key, index++, [&] { read(item); });
  }

  void ReadRegion(const In& in, RegionId id) {
    if (open_.size() > kMaxRegionDepth) {
      path_.resize(2);  // The whole path would fill a screen.
      throw Malformed("subgraphs are nested over ", kMaxRegionDepth, " deep");
    }
    open_.insert(id);
    ReadHeading(in, graph_.mutable_region(id));
    ForEach(in, "inputs", [&](const In& input) {
      std::optional<Tensor> fallback;
      if (const In& tensor = Optional(input, "default"); !tensor.is_null()) {
        fallback = ReadTensor(tensor);
      }
      Define(input, graph_.AddInput(id, "", {}, std::move(fallback)));
    });
    ForEach(in, "constants", [&](const In& constant) {
      Define(constant, graph_.AddConstant(id, ReadTensor(Required(constant, "tensor"))));
    });
    ForEach(in, "nodes", [&](const In& node) { ReadNode(node, id); });
    std::vector<Port> ports;
    std::vector<ValueId> values;
    ForEach(in, "outputs", [&](const In& port) {
      ports.push_back({ReadText(Optional(port, "name")), ReadType(Optional(port, "type")),
                       Optional(port, "hidden") == true});
      values.push_back(Find(Required(port, "value")));
    });
    graph_.SetOutputs(id, std::move(ports), values);
    open_.erase(id);
  }

  void Define(const In& in, ValueId value) {
    const int64_t id = ReadInteger(Required(in, "id"));
    if (!values_.emplace(id, value).second) throw Malformed("the value ", id, " is defined twice");
    graph_.SetName(value, ReadText(Optional(in, "name")));
    graph_.SetDeclaredType(value, graph_.Intern(ReadType(Optional(in, "type"))));
  }

  ValueId Find(const In& id) const {
    const auto found = values_.find(ReadInteger(id));
    if (found == values_.end() || !open_.contains(graph_.value(found->second).region)) {
      throw Malformed("the value ", ReadInteger(id), " is not defined before this use");
    }
    return found->second;
  }

  void ReadNode(const In& in, RegionId region) {
    std::vector<ValueId> operands;
    for (const In& operand : Items(Optional(in, "operands"))) {
      operands.push_back(operand.is_null() ? ValueId() : Find(operand));
    }
    const Params given = ReadParams(in, region);
    const OpDef& op = ReadOp(in, given, region);
    const std::vector<Datum> params = Arrange(op, given);
    const int num_outputs = static_cast<int>(Items(Optional(in, "outputs")).size());
    if (op.declared()) {
      const absl::Status status =
          CheckArity(op, graph_.VersionOf(*op.dialect, region), operands, params, num_outputs);
      if (!status.ok()) throw Malformed(status.message());
    }
    const NodeId node = graph_.AddNode(region, op, operands, params, num_outputs);
    graph_.SetName(node, ReadText(Optional(in, "name")));
    int index = 0;
    ForEach(in, "outputs", [&](const In& output) {
      const ValueId value = graph_.output(node, index);
      if (output.is_null() && !op.ResultAt(index)->optional) throw Malformed("it cannot be absent");
      output.is_null() ? graph_.MarkAbsent(value) : Define(output, value);
      ++index;
    });
  }

  Params ReadParams(const In& node, RegionId region) {
    Params params;
    absl::flat_hash_set<std::string> seen;
    ForEach(node, "params", [&](const In& pair) {
      const auto [name, value] = ReadPair(pair);
      if (!seen.insert(name).second) throw Malformed('`', name, "` is given twice");
      if (value.is_object() && value.contains("graph")) {
        params.emplace_back(name, Datum::Of(graph_.AddRegion(region)));
        ReadRegion(Required(value, "graph"), params.back().second.region());
      } else {
        params.emplace_back(name, ReadDatum(value));
      }
    });
    return params;
  }

  const OpDef& ReadOp(const In& node, const Params& params, RegionId region) {
    const std::string name = ReadText(Required(node, "op"));
    if (const In& domain = Optional(node, "domain"); !domain.is_null()) {
      std::vector<ArgDef> args;
      for (const auto& [param, value] : params) args.push_back({param, ArgKindOf(value)});
      return graph_.UndeclaredOp(ReadText(domain), name, std::move(args));
    }
    const In& other = Optional(node, "dialect");
    const Dialect& dialect =
        other.is_null() ? graph_.dialect() : ReadDialect(other, graph_.catalog());
    const int version = graph_.VersionOf(dialect, region);
    const OpDef* op = dialect.FindOp(name, version);
    if (op == nullptr) {
      throw Malformed("version ", version, " of `", dialect.name, "` declares no operator `", name,
                      "`; an undeclared operator has a `domain`");
    }
    return *op;
  }

  // One value for each parameter of `op`.
  static std::vector<Datum> Arrange(const OpDef& op, const Params& given) {
    std::vector<Datum> params(op.num_params());
    for (int i = 0; i < given.size(); ++i) {
      const auto& [name, value] = given[i];
      const int index = op.declared() ? op.FindArg(name) - op.num_operands : i;
      if (index < 0) throw Malformed(op.name, " has no parameter `", name, '`');
      if (value.Is(Datum::Kind::kOpaque) && op.param(index).kind == ArgKind::kGraph) {
        throw Malformed('`', name, "` takes a graph");
      }
      params[index] = OrThrow(CoerceArg(op.param(index), value));
    }
    return params;
  }

  Graph& graph_;
  absl::flat_hash_map<int64_t, ValueId> values_;
  absl::flat_hash_set<RegionId> open_;  // The regions whose values can be used.
  std::vector<std::pair<const char*, int64_t>> path_;
};

absl::StatusOr<Graph> Read(const In& in, std::shared_ptr<const Catalog> catalog) {
  if (const int64_t version = ReadInteger(Required(in, "version")); version != kVersion) {
    return Unsupported("this is version ", version, " of graph JSON, and graft reads ", kVersion);
  }
  const Dialect& dialect = ReadDialect(Required(in, "dialect"), *catalog);
  Graph graph(std::move(catalog), &dialect);
  Reader reader(graph);
  try {
    reader.ReadModel(in);
  } catch (const Malformed& error) {
    return InContext(reader.Place(), Invalid(error.what()));
  }
  return graph;
}

}  // namespace
}  // namespace json

bool LooksLikeGraphJson(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const size_t brace = text.find_first_not_of(kSpace);
  if (brace == std::string_view::npos || text[brace] != '{') return false;
  // A protobuf may start with a line feed and a brace too: a field of 123 bytes.
  const size_t next = text.find_first_not_of(kSpace, brace + 1);
  return next == std::string_view::npos || text[next] == '"' || text[next] == '}';
}

absl::StatusOr<Graph> ReadGraphJson(std::string_view text, std::shared_ptr<const Catalog> catalog) {
  try {
    return json::Read(json::In::parse(text), std::move(catalog));
  } catch (const json::Malformed& error) {
    return Invalid("this is not graph JSON: ", error.what());
  } catch (const json::In::exception& error) {
    // It starts with the exception's id in brackets, and may end in a token of any length.
    const std::string_view message = error.what();
    return Invalid(message.substr(message.find("] ") + 2, 300));
  }
}

}  // namespace graft
