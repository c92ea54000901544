#include <cstdio>

#include <nlohmann/json.hpp>

#include "cli/library.h"
#include "cli/output.h"
#include "cli/picture.h"
#include "dsl/syntax/excerpt.h"
#include "graft/query.h"
#include "tools/describe/describe.h"
#include "tools/describe/trial.h"

namespace graft::cli {
namespace {

using api::Bridge;
using api::Match;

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
  for (const api::Node node : match.nodes)
    nodes.push_back(ToJson(why::PlaceOf(graph, Bridge::Private(node))));
  Json bindings = Json::object();
  for (const Match::Binding& binding : match.bindings)
    bindings[binding.name] = ToJson(graph, Bridge::Private(binding.value));
  return {{"nodes", nodes}, {"bindings", bindings}};
}

std::string ToText(const Graph& graph, const Match& match) {
  const Place root = why::PlaceOf(graph, Bridge::Private(match.nodes[0]));
  std::string text = Printable(root.ToString()) + '\n';
  for (const Match::Binding& binding : match.bindings)
    Append(text, "  ", binding.name, ": ", Printable(binding.text), '\n');
  return text;
}

Picture PictureOf(const std::vector<Match>& matches) {
  Picture picture = {.title = Cat(matches.size(), matches.size() == 1 ? " match" : " matches")};
  for (const Match& match : matches) {
    for (const api::Node node : match.nodes)
      picture.nodes.push_back({Bridge::Private(node), Highlight::kMatched});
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
    GRAFT_ASSIGN(const api::RuleSet rules, CompileFor(model_, rules_, Selection(), files()));
    GRAFT_ASSIGN(api::Model model, LoadModel(model_, rules, files()));
    GRAFT_TRY(picture_.Claim(files()));
    GRAFT_ASSIGN(const api::ApplyOptions run, Prepare(model, about_model_, {}));
    std::string why_none;
    GRAFT_ASSIGN(const std::vector<Match> matches,
                 api::FindMatches(model, pattern_, {shared_, run.skip_nodes, run.assumptions, "-e"},
                                  count_ || json_ ? nullptr : &why_none));
    GRAFT_TRY(picture_.Write(Inside(model).graph, PictureOf(matches)));
    Report(Inside(model).graph, matches);
    std::fputs(why_none.c_str(), stderr);
    return matches.empty() ? kFinding : kSuccess;
  }

  void Report(Graph& graph, const std::vector<Match>& matches) const {
    const why::Trial naming(graph);
    why::NameTheNameless(graph);
    const auto to_text = [&graph](const Match& match) { return ToText(graph, match); };
    if (!json_) return Print(count_ ? Cat(matches.size(), '\n') : Join(matches, "", to_text));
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
