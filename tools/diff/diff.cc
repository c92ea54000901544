#include "tools/diff/diff.h"

#include <cmath>
#include <numeric>

#include <absl/strings/str_format.h>

#include "dsl/graph/graph_printer.h"
#include "dsl/graph/literal_printer.h"
#include "tools/diff/pairing.h"
#include "tools/draw/picture.h"

namespace graft {
namespace {

using Line = GraphDiff::Line;
using Vertex = Outline::Vertex;

// One of the two graphs, and how its parts are put into words.
struct Side {
  Side(Graph& of, Numbering& numbering)
      : graph(of), outline(of, numbering), printer(of, {.brief = true}) {}

  const Vertex& operator[](int vertex) const { return outline.vertices[vertex]; }
  int size() const { return static_cast<int>(outline.vertices.size()); }

  ValueId Input(const Vertex& v) const { return graph.region(v.region).inputs[v.position]; }
  int OperandCount(const Vertex& v) const {
    return static_cast<int>(v.arguments.size()) - (v.node ? graph.op(v.node).num_params() : 0);
  }
  ValueId Operand(const Vertex& v, int i) const {
    return v.node ? graph.operand(v.node, i)
                  : graph.operand(graph.region(v.region).exit, v.position);
  }

  std::string OpName(const Vertex& v) const {
    if (!v.node)
      return v.kind == Vertex::kInput ? "input" : v.kind == Vertex::kOutput ? "output" : "function";
    const OpDef& op = graph.op(v.node);
    return op.dialect == &graph.dialect() ? op.name : op.QualifiedName();
  }

  std::string Text(const Vertex& v) {
    if (v.node) return printer.NodeLine(v.node);
    const std::string start = Cat(OpName(v), ' ', PrintName(v.name));
    if (v.kind == Vertex::kOutput) return Cat(start, " = ", printer.OperandText(Operand(v, 0)));
    return v.kind == Vertex::kInput ? Cat(start, ": ", Extras(v)) : start;
  }

  std::string Extras(const Vertex& v) const {
    if (v.kind == Vertex::kInput) {
      const Tensor* fallback = graph.input_default(Input(v));
      return PrintType(graph.declared_type(Input(v))) +
             (fallback != nullptr ? " = " + PrintTensor(*fallback, std::nullopt, true) : "");
    }
    std::vector<std::string> types;
    for (const ValueId output : graph.outputs(v.node)) {
      const bool absent = graph.value(output).kind == ValueKind::kAbsent;
      types.push_back(absent ? "_" : PrintType(graph.declared_type(output)));
    }
    const NodeId owner = graph.region(v.region).owner;
    return Join(types) + (owner ? " within " + graph.Describe(owner) : "");
  }

  const Graph& graph;
  Outline outline;
  GraphPrinter printer;
};

// Where the two read the same, something that was left out must differ.
std::string Detail(std::string_view what, const std::string& before, const std::string& after,
                   const Tensor* a = nullptr, const Tensor* b = nullptr) {
  constexpr size_t kMaxShown = 200;
  if (before != after && before.size() + after.size() <= 2 * kMaxShown)
    return Cat(what, ": ", before, " -> ", after);
  if (a == nullptr || b == nullptr || a->shape() != b->shape() || !IsNumeric(a->dtype()) ||
      !IsNumeric(b->dtype()))
    return Cat(what, ": other values");
  if (*a == *b) return Cat(what, ": other quantization");
  double largest = 0;
  for (int64_t i = 0; i < a->size(); ++i)
    largest = std::fmax(largest, std::abs(a->GetDouble(i) - b->GetDouble(i)));
  return Cat(what, absl::StrFormat(": other values, by up to %.3g", largest));
}

class Differ {
 public:
  Differ(Graph& before, Graph& after)
      : a_(before, numbering_),
        b_(after, numbering_),
        pairing_(a_.outline, b_.outline),
        lines_(a_.size() + b_.size()),
        groups_(lines_.size()) {
    std::iota(groups_.begin(), groups_.end(), 0);
  }

  GraphDiff Diff() {
    CompareVersions();
    if (Wholes(a_) != Wholes(b_)) {
      FindLines();
      JoinLines();
      CollectHunks();
    }
    for (int i = 0; i < a_.size(); ++i) {
      if (a_[i].node) ++out_.op_counts[a_.OpName(a_[i])].first;
      const int j = pairing_.forward[i];
      if (j == Pairing::kNone) continue;
      if (a_[i].node) out_.nodes[a_[i].node] = b_[j].node;
      if (a_[i].kind == Vertex::kInput) out_.inputs[a_.Input(a_[i])] = b_.Input(b_[j]);
    }
    for (const Vertex& vertex : b_.outline.vertices) {
      if (vertex.node) ++out_.op_counts[b_.OpName(vertex)].second;
    }
    std::erase_if(out_.op_counts, [](const auto& c) { return c.second.first == c.second.second; });
    return std::move(out_);
  }

 private:
  // They settle that two graphs are the same, however the pairing chose among twins.
  static std::vector<int> Wholes(const Side& side) {
    std::vector<int> wholes;
    for (const Vertex& vertex : side.outline.vertices) wholes.push_back(vertex.whole);
    std::ranges::sort(wholes);
    return wholes;
  }

  void CompareVersions() {
    const auto versions = [](const Graph& graph) {
      const auto& stated = graph.region(Graph::kMain).versions;
      std::map<std::string, int> all(stated.begin(), stated.end());
      all[graph.dialect().version_key()] = graph.VersionOf(graph.dialect(), Graph::kMain);
      return all;
    };
    const std::map<std::string, int> later = versions(b_.graph);
    for (const auto& [domain, version] : versions(a_.graph)) {
      if (!later.contains(domain) || later.at(domain) == version) continue;
      out_.hunks.push_back({{Line::kChanged,
                             "opset",
                             domain,
                             Cat("opset ", PrintString(domain), ' ', later.at(domain)),
                             {Cat("version: ", version, " -> ", later.at(domain))}}});
    }
  }

  // Both sides in one numbering, in which a pair has the number of its second.
  int OfBefore(int i) const {
    return pairing_.forward[i] == Pairing::kNone ? i : OfAfter(pairing_.forward[i]);
  }
  int OfAfter(int j) const { return a_.size() + j; }

  void FindLines() {
    for (int i = 0; i < a_.size(); ++i) {
      if (pairing_.forward[i] != Pairing::kNone) continue;
      lines_[i] = {Line::kRemoved, a_.OpName(a_[i]), std::string(a_[i].name), a_.Text(a_[i])};
      lines_[i]->before = a_[i].node;
    }
    for (int j = 0; j < b_.size(); ++j) {
      const int i = pairing_.backward[j];
      Line line = {.kind = Line::kAdded, .after = b_[j].node};
      if (i != Pairing::kNone) {
        line.before = a_[i].node;
        if (!Compare(a_[i], b_[j], line)) continue;
      }
      line.op = b_.OpName(b_[j]);
      line.name = b_[j].name;
      line.text = b_.Text(b_[j]);
      lines_[OfAfter(j)] = std::move(line);
    }
  }

  // What each operand is: a constant's number, or the vertex and output that it comes from.
  using Source = std::tuple<int, int, int>;
  std::vector<Source> Sources(const Side& side, const Vertex& v) const {
    std::vector<Source> sources;
    auto edge = v.sources.begin();
    for (int i = 0; i < side.OperandCount(v); ++i) {
      const ValueId operand = side.Operand(v, i);
      if (!operand || side.graph.constant(operand) != nullptr) {
        sources.emplace_back(-1, v.arguments[i].stored, v.arguments[i].resolved);
      } else {
        sources.emplace_back(&side == &a_ ? OfBefore(edge->vertex) : OfAfter(edge->vertex),
                             edge->output, edge->output);
        ++edge;
      }
    }
    return sources;
  }

  static bool Alike(const Source& x, const Source& y) {
    return get<0>(x) == get<0>(y) && (get<1>(x) == get<1>(y) || get<2>(x) == get<2>(y));
  }

  // Whether the two differ, in which case the line says how.
  bool Compare(const Vertex& a, const Vertex& b, Line& line) {
    bool changed = false;
    const bool differs = CompareOperands(a, b, line, changed);
    const OpDef* op = b.node ? &b_.graph.op(b.node) : nullptr;
    for (int i = 0; op != nullptr && i < op->num_params(); ++i) {
      const Outline::Argument x = a.arguments[a_.OperandCount(a) + i];
      const Outline::Argument y = b.arguments[b_.OperandCount(b) + i];
      if (x.stored == y.stored || x.resolved == y.resolved) continue;
      const auto text = [&](const Side& side, NodeId node) -> std::string {
        const Datum& param = side.graph.params(node)[i];
        return param.is_none() ? "(not given)" : PrintParam(param, op->param(i).kind, true);
      };
      line.details.push_back(Detail(op->param(i).name, text(a_, a.node), text(b_, b.node)));
      changed = true;
    }
    if (a.extras != b.extras) {
      line.details.push_back(Detail(b.node ? "result" : "type", a_.Extras(a), b_.Extras(b)));
      changed = true;
    }
    line.kind = changed ? Line::kChanged : Line::kRewired;
    return changed || differs;
  }

  bool CompareOperands(const Vertex& a, const Vertex& b, Line& line, bool& changed) {
    const std::vector<Source> before = Sources(a_, a);
    const std::vector<Source> after = Sources(b_, b);
    const bool swapped = b.node && b_.graph.op(b.node).commutative && before.size() == 2 &&
                         after.size() == 2 &&
                         Alike(before[0], after[1]) + Alike(before[1], after[0]) >
                             Alike(before[0], after[0]) + Alike(before[1], after[1]);
    if (b.node && b_.graph.op(b.node).commutative && before.size() > 2 &&
        Sorted(before) == Sorted(after))
      return false;
    bool differs = false;
    for (int i = 0; i < std::max(before.size(), after.size()); ++i) {
      const int was = i ^ static_cast<int>(swapped);
      const bool in_both = was < before.size() && i < after.size();
      if (in_both && Alike(before[was], after[i])) continue;
      differs = true;
      const bool rewired = in_both && get<0>(before[was]) >= 0 && get<0>(after[i]) >= 0;
      changed |= !rewired;
      const ValueId x = a_.Operand(a, was);
      const ValueId y = b_.Operand(b, i);
      const std::string old_text = a_.printer.OperandText(x);
      const std::string new_text = b_.printer.OperandText(y);
      // A replacement takes over the name of what it replaces.
      if (rewired && old_text == new_text) continue;
      const ArgDef* arg = b.node ? b_.graph.op(b.node).OperandAt(i) : nullptr;
      line.details.push_back(Detail(!b.node                           ? "value"
                                    : arg == nullptr || arg->variadic ? Cat("operand ", i)
                                                                      : arg->name,
                                    old_text, new_text, x ? a_.graph.constant(x) : nullptr,
                                    y ? b_.graph.constant(y) : nullptr));
    }
    return differs;
  }

  static std::vector<Source> Sorted(std::vector<Source> sources) {
    std::ranges::sort(sources);
    return sources;
  }

  int GroupOf(int line) {
    while (groups_[line] != line) line = groups_[line] = groups_[groups_[line]];
    return line;
  }

  // An edge joins two lines if it is itself a change. So a pair does not pass a hunk on to the
  // next.
  void JoinLines() {
    for (const Side* side : {&a_, &b_}) {
      const auto number = [&](int v) { return side == &a_ ? OfBefore(v) : OfAfter(v); };
      for (int v = 0; v < side->size(); ++v) {
        for (const Outline::Edge& edge : (*side)[v].sources) {
          const std::optional<Line>& user = lines_[number(v)];
          const std::optional<Line>& source = lines_[number(edge.vertex)];
          if (!user || !source || source->kind == Line::kRewired) continue;
          if (user->kind == Line::kChanged && source->kind == Line::kChanged) continue;
          groups_[GroupOf(number(v))] = GroupOf(number(edge.vertex));
        }
      }
    }
  }

  // In the order of the first graph.
  void CollectHunks() {
    std::vector<int> hunks(lines_.size(), -1);
    const auto place = [&](int line) {
      if (!lines_[line] || hunks[GroupOf(line)] >= 0) return;
      hunks[GroupOf(line)] = static_cast<int>(out_.hunks.size());
      out_.hunks.emplace_back();
    };
    for (int i = 0; i < a_.size(); ++i) place(OfBefore(i));
    for (int line = 0; line < lines_.size(); ++line) {
      place(line);
      if (lines_[line]) out_.hunks[hunks[GroupOf(line)]].push_back(*std::move(lines_[line]));
    }
  }

  Numbering numbering_{{.regions_of_unused_nodes = false, .spelling = false}};
  Side a_;
  Side b_;
  Pairing pairing_;
  std::vector<std::optional<Line>> lines_;
  std::vector<int> groups_;
  GraphDiff out_;
};

}  // namespace

GraphDiff DiffGraphs(Graph& before, Graph& after) { return Differ(before, after).Diff(); }

std::string DrawDiff(Graph& before, Graph& after, const GraphDiff& diff, int64_t radius) {
  Picture picture = {.title = diff.hunks.empty() ? "no difference" : "", .radius = radius};
  EarlierGraph earlier = {before, {}, diff.nodes, diff.inputs};
  for (const GraphDiff::Hunk& hunk : diff.hunks) {
    for (const Line& line : hunk) {
      constexpr Highlight kHighlights[] = {Highlight::kRemoved, Highlight::kNew,
                                           Highlight::kChanged, Highlight::kNone};
      if (line.after) {
        picture.nodes.push_back({line.after, kHighlights[line.kind],
                                 line.kind == Line::kChanged ? Join(line.details, "\n") : ""});
      } else if (line.before) {
        earlier.removed.push_back(line.before);
      } else if (line.op == "input" && line.kind != Line::kRemoved) {
        for (const ValueId input : after.region(Graph::kMain).inputs) {
          if (after.name(input) == line.name)
            picture.values.push_back({input, kHighlights[line.kind], Join(line.details, "\n")});
        }
      }
    }
  }
  return DrawPicture(after, std::move(picture), earlier);
}

}  // namespace graft
