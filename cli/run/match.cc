#include <algorithm>
#include <cmath>
#include <cstdio>

#include <nlohmann/json.hpp>

#include "cli/common/flags.h"
#include "cli/common/picture.h"
#include "dsl/syntax/excerpt.h"
#include "graft/query.h"

namespace graft::cli {
namespace {

Json NodeJson(Node node) { return {{"op", node.op()}, {"name", node.label()}}; }

// A large constant's elements are left out.
Json DatumJson(const Datum& datum) {
  constexpr int64_t kMaxElements = 64;
  const std::string name = datum.As<Value>().value_or(Value()).name();
  if (datum.kind() == Datum::Kind::kNone) return nullptr;
  if (datum.kind() == Datum::Kind::kValue) return {{"value", name}};
  if (datum.kind() == Datum::Kind::kEnum) return datum.ToString();
  if (const auto truth = datum.As<bool>()) return *truth;
  if (const auto number = datum.As<int64_t>()) return *number;
  if (const auto number = datum.As<double>(); number && std::isfinite(*number)) return *number;
  if (const auto text = datum.As<std::string>()) return *text;
  if (const auto node = datum.As<Node>()) return NodeJson(*node);
  if (const auto list = datum.As<std::vector<Datum>>()) {
    Json items = Json::array();
    for (const Datum& item : *list) items.push_back(DatumJson(item));
    return items;
  }
  const std::optional<Tensor> tensor = datum.As<Tensor>();
  if (!tensor) return datum.ToString();
  const Type type = Type::Of(tensor->dtype(), {tensor->shape().begin(), tensor->shape().end()});
  Json json = {{"value", name}, {"type", type.ToString()}};
  if (tensor->size() <= kMaxElements) json["elements"] = DatumJson(datum.ToList());
  return json;
}

Json MatchJson(const Match& match) {
  Json nodes = Json::array();
  for (const Node node : match.nodes) nodes.push_back(NodeJson(node));
  Json bindings = Json::object();
  for (const Match::Binding& binding : match.bindings)
    bindings[binding.name] = DatumJson(binding.value);
  return {{"nodes", nodes}, {"bindings", bindings}};
}

std::string MatchText(const Match& match) {
  std::string text = Printable(match.nodes[0].ToString()) + '\n';
  for (const Match::Binding& binding : match.bindings)
    Append(text, "  ", binding.name, ": ", Printable(binding.text), '\n');
  return text;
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
    ApplyOptions no_choice;
    no_choice.pipeline = "none";
    // A pattern that has a qualified name, such as `tfl.Add`, may need any dialect.
    const auto qualifies = [](char a, char b) { return a == '.' && b >= 'A' && b <= 'Z'; };
    const bool needs_all = std::ranges::adjacent_find(pattern_, qualifies) != pattern_.end();
    GRAFT_ASSIGN(const RuleSet rules, CompileFor(model_, rules_, needs_all ? nullptr : &no_choice));
    GRAFT_ASSIGN(Model model, Load(model_, rules));
    GRAFT_TRY(picture_.Claim(files()));
    GRAFT_TRY(model.ChangeInterface(about_model_.interface));
    const MatchOptions options = {.shared = shared_,
                                  .skip_nodes = about_model_.skipped_nodes,
                                  .source_name = "-e",
                                  .assume = about_model_.assumptions,
                                  .only_nodes = about_model_.only_nodes};
    std::string why_none;
    GRAFT_ASSIGN(const std::vector<Match> matches,
                 FindMatches(model, pattern_, options, count_ || json_ ? nullptr : &why_none));
    if (picture_.wanted()) {
      GRAFT_ASSIGN(const std::string dot, DrawMatches(model, matches, picture_.radius));
      GRAFT_TRY(WritePicture(picture_.path, dot));
    }
    GRAFT_TRY(model.LabelNodes());
    PrintMatches(matches);
    std::fputs(why_none.c_str(), stderr);
    return matches.empty() ? kFinding : kSuccess;
  }

  void PrintMatches(const std::vector<Match>& matches) const {
    if (!json_) return Print(count_ ? Cat(matches.size(), '\n') : Join(matches, "", MatchText));
    Json json = {{"version", 1}, {"count", matches.size()}};
    if (!count_) {
      json["matches"] = Json::array();
      for (const Match& match : matches) json["matches"].push_back(MatchJson(match));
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
