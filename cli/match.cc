#include "debug/match.h"

#include <cstdio>

#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "cli/output.h"
#include "cli/picture.h"
#include "debug/why/describe.h"
#include "debug/why/text.h"
#include "driver/constraints.h"
#include "driver/needs.h"
#include "driver/rules.h"
#include "dsl/excerpt.h"

namespace graft::cli {
namespace {

Json ToJson(const Place& place) { return {{"op", place.op}, {"name", place.name}}; }

// A large constant's elements are left out.
Json ToJson(const Graph& graph, const Datum& datum) {
  constexpr int64_t kMaxElements = 64;
  switch (datum.kind()) {
    case Datum::Kind::kNone:
      return nullptr;
    case Datum::Kind::kBool:
      return datum.is_true();
    case Datum::Kind::kInt:
      return datum.as_int();
    case Datum::Kind::kFloat:
      return std::isfinite(datum.as_double()) ? Json(datum.as_double()) : Json(datum.ToString());
    case Datum::Kind::kString:
      return datum.text();
    case Datum::Kind::kList: {
      Json items = Json::array();
      for (const Datum& item : datum.list()) items.push_back(ToJson(graph, item));
      return items;
    }
    case Datum::Kind::kNode:
      return ToJson(why::PlaceOf(graph, datum.node()));
    case Datum::Kind::kValue:
      return {{"value", graph.name(datum.value())}};
    case Datum::Kind::kTensor: {
      Json json = {{"value", datum.value() ? graph.name(datum.value()) : ""},
                   {"type", datum.tensor().type().ToString()}};
      if (datum.tensor().size() <= kMaxElements)
        json["elements"] = ToJson(graph, ToNested(datum.tensor()));
      return json;
    }
    default:
      return datum.ToString();
  }
}

Json ToJson(const Graph& graph, const Match& match) {
  Json nodes = Json::array();
  for (const NodeId node : match.nodes) nodes.push_back(ToJson(why::PlaceOf(graph, node)));
  Json bindings = Json::object();
  for (const Binding& binding : match.bindings)
    bindings[binding.name] = ToJson(graph, binding.value);
  return {{"nodes", nodes}, {"bindings", bindings}};
}

std::string ToText(const Match& match) {
  std::string text = Printable(match.root.ToString()) + '\n';
  for (const Binding& binding : match.bindings)
    Append(text, "  ", binding.name, ": ", Printable(binding.text), '\n');
  return text;
}

Picture PictureOf(const std::vector<Match>& matches) {
  Picture picture = {.title = Cat(matches.size(), matches.size() == 1 ? " match" : " matches")};
  for (const Match& match : matches) {
    for (const NodeId node : match.nodes) picture.nodes.push_back({node, Highlight::kMatched});
  }
  return picture;
}

class MatchCommand final : public Command {
  void Declare(Flags& flags) override {
    AddModel(flags, model_);
    flags
        .Add("-e,--pattern", pattern_, "PATTERN",
             "A rule's pattern, with any `where`, `let` and `also`")
        .Required();
    flags.Add("--shared", shared_, "Let inner nodes have other uses, as `shared` does");
    flags.Add("--count", count_, "Print only the number of matches");
    flags.Add("--rules", rules_, "FILE_OR_DIR",
              "Files with dialects, patterns and functions to use");
    about_model_.Declare(flags);
    picture_.Declare(flags);
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    GRAFT_ASSIGN(const Loaded loaded, LoadRules(rules_, DialectsNeeded(model_, {})));
    GRAFT_ASSIGN(Model model, ReadModel(model_, loaded.program));
    Graph& graph = model.graph;
    GRAFT_ASSIGN(const Query query,
                 CompileQuery(*loaded.program, graph.dialect(), pattern_, {"-e", shared_}));
    GRAFT_TRY(ChangeInterface(graph, about_model_.interface, Format::kText));
    RewriteOptions options;
    GRAFT_ASSIGN(options.input_ranges, ParseAssumptions(graph, about_model_.assumptions));
    GRAFT_ASSIGN(SkippedNodes skipped, SkippedNodes::Matching(graph, about_model_.skipped_nodes));
    if (!about_model_.skipped_nodes.empty()) options.overseer = &skipped;

    GRAFT_ASSIGN(const std::vector<Match> matches, FindMatches(graph, query, options));
    GRAFT_TRY(picture_.Write(graph, PictureOf(matches)));
    Report(graph, matches);
    if (!matches.empty()) return kSuccess;
    if (count_ || json_) return kFinding;
    GRAFT_ASSIGN(const Explanation why, Why(graph, *query.knob, {.rewrite = options}));
    const std::string nearest = why.misses.empty()
                                    ? Cat(": ", Join(why.remarks), ".\n")
                                    : Cat(".\n\n", MissText(why.misses[0], query.knob));
    std::fputs(Cat("No match", nearest).c_str(), stderr);
    return kFinding;
  }

  void Report(const Graph& graph, const std::vector<Match>& matches) const {
    if (!json_) return Print(count_ ? Cat(matches.size(), '\n') : Join(matches, "", ToText));
    Json json = {{"version", 1}, {"count", matches.size()}};
    if (!count_) {
      json["matches"] = Json::array();
      for (const Match& match : matches) json["matches"].push_back(ToJson(graph, match));
    }
    Print(Dump(json));
  }

  std::string model_;
  std::string pattern_;
  std::vector<std::string> rules_;
  ModelFlags about_model_;
  PictureFlags picture_;
  bool shared_ = false;
  bool count_ = false;
  bool json_ = false;
};

const Registration<MatchCommand> kMatch(
    20, "match", "List the matches of a pattern: grep for graphs",
    R"(  graft match model.onnx -e 'Softmax(Add(scores, mask), ..)'
  graft match model.onnx -e 'Conv(x, const w, ..) where shape(w)[2:] == [1, 1]' --count
  graft match model.onnx -e 'n @ _(shared Transpose(x, perm: p), _: _) let s = shape(n)'

`..` allows other operands and parameters. Without a match, the nearest miss is explained
and the exit status is 1.)");

}  // namespace
}  // namespace graft::cli
