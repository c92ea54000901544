#include "tools/diff/diff.h"

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "cli/common/flags.h"
#include "cli/common/output.h"
#include "cli/common/picture.h"
#include "cli/inspect/inside.h"

namespace graft::cli {
namespace {

using Line = GraphDiff::Line;

constexpr size_t kMaxHunks = 20;
constexpr size_t kMaxLinesOfAKind = 8;
constexpr const char* kKinds[] = {"removed", "added", "changed", "rewired"};
constexpr const char* kSigns[] = {"- ", "+ ", "~ ", "  "};

std::array<size_t, 4> CountKinds(std::span<const GraphDiff::Hunk> hunks) {
  std::array<size_t, 4> counts = {};
  for (const GraphDiff::Hunk& hunk : hunks) {
    for (const Line& line : hunk) ++counts[line.kind];
  }
  return counts;
}

// "-2 Transpose +Reshape ~Conv", which hunks of one kind share.
std::string Title(const GraphDiff::Hunk& hunk) {
  std::map<std::pair<Line::Kind, std::string>, int> counts;
  for (const Line& line : hunk) {
    if (line.kind != Line::kRewired) ++counts[{line.kind, line.op}];
  }
  if (counts.empty()) return Cat("other operands for ", hunk[0].op);
  return Join(counts, ", ", [](const auto& entry) {
    const auto& [kind, op] = entry.first;
    return Cat(kSigns[kind][0], entry.second > 1 ? Cat(entry.second, ' ') : "", op);
  });
}

std::string HunkText(const GraphDiff::Hunk& hunk, bool all) {
  const std::array<size_t, 4> counts = CountKinds({&hunk, 1});
  std::array<size_t, 4> seen = {};
  std::string text;
  for (const Line& line : hunk) {
    const bool cut = !all && counts[line.kind] > kMaxLinesOfAKind + 1;
    if (++seen[line.kind] <= kMaxLinesOfAKind || !cut) {
      Append(text, kSigns[line.kind], line.text, '\n');
      for (const std::string& detail : line.details) Append(text, "      ", detail, '\n');
    } else if (seen[line.kind] == kMaxLinesOfAKind + 1) {
      Append(text, kSigns[line.kind], "… ", counts[line.kind] - kMaxLinesOfAKind, " more ",
             kKinds[line.kind], '\n');
    }
  }
  return text;
}

// A network repeats its layers, and so a run repeats its changes: each kind is shown once.
std::string HunksText(const GraphDiff& diff, bool all) {
  std::map<std::string, size_t> counts;
  for (const GraphDiff::Hunk& hunk : diff.hunks) ++counts[Title(hunk)];
  const bool groups = !all && diff.hunks.size() > kMaxHunks / 4;
  std::string text;
  size_t shown = 0;
  for (const GraphDiff::Hunk& hunk : diff.hunks) {
    const std::string title = Title(hunk);
    const size_t count = groups ? std::exchange(counts[title], 0) : 1;
    if (count == 0 || (!all && shown == kMaxHunks)) continue;
    ++shown;
    Append(text, "\n@@ ", title, count > 1 ? Cat(" (the first of ", count, " places)") : "", '\n',
           HunkText(hunk, all));
  }
  if (shown == diff.hunks.size()) return text;
  return Cat(text, '\n', shown, " of ", diff.hunks.size(),
             " places are shown; --all has the rest\n");
}

Json ToJson(const GraphDiff& diff, const Graph& before, const Graph& after) {
  Json json = {{"version", 1},
               {"same", diff.hunks.empty()},
               {"nodes_before", before.node_count()},
               {"nodes_after", after.node_count()},
               {"operators", Json::array()},
               {"places", Json::array()}};
  for (const auto& [op, counts] : diff.op_counts)
    json["operators"].push_back({{"op", op}, {"before", counts.first}, {"after", counts.second}});
  for (const GraphDiff::Hunk& hunk : diff.hunks) {
    Json& lines = json["places"].emplace_back();
    for (const Line& line : hunk) {
      lines.push_back({{"kind", kKinds[line.kind]},
                       {"op", line.op},
                       {"name", line.name},
                       {"text", line.text},
                       {"details", line.details}});
    }
  }
  return json;
}

class Diff final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("BEFORE", paths_[0], "", "A model in any format").Required();
    flags.Add("AFTER", paths_[1], "", "Another, of the same dialect").Required();
    flags.Add("--all", all_, "Show every change, not only the first of each kind");
    flags.Add("--rules", rules_, "FILE_OR_DIR", "Files that declare the models' dialects");
    picture_.Declare(flags);
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    GRAFT_ASSIGN(const api::RuleSet rules, CompileFor(paths_[0], rules_));
    GRAFT_TRY(files().Reads("the other model", paths_[1]));
    GRAFT_ASSIGN(const api::Model first, Load(paths_[0], rules));
    GRAFT_ASSIGN(const api::Model second, Load(paths_[1], rules));
    LoadedModel& before = Inside(first);
    LoadedModel& after = Inside(second);
    GRAFT_TRY(picture_.Claim(files()));
    if (&before.graph.dialect() != &after.graph.dialect()) {
      return Invalid(paths_[0], " is of the dialect ", before.graph.dialect().name, ", but ",
                     paths_[1], " of ", after.graph.dialect().name);
    }
    const GraphDiff diff = DiffGraphs(before.graph, after.graph);
    if (picture_.wanted()) {
      GRAFT_TRY(
          WritePicture(picture_.path, DrawDiff(before.graph, after.graph, diff, picture_.radius)));
    }
    Print(json_ ? Dump(ToJson(diff, before.graph, after.graph))
                : ToText(diff, before.graph, after.graph));
    return diff.hunks.empty() ? kSuccess : kFinding;
  }

  std::string ToText(const GraphDiff& diff, const Graph& before, const Graph& after) const {
    if (diff.hunks.empty())
      return Cat("the same structure, of ", Plural(after.node_count(), "node"), '\n');
    const std::array<size_t, 4> counts = CountKinds(diff.hunks);
    std::string text =
        Cat("--- ", paths_[0], ": ", Plural(before.node_count(), "node"), "\n+++ ", paths_[1], ": ",
            Plural(after.node_count(), "node"), '\n', counts[Line::kRemoved], " removed, ",
            counts[Line::kAdded], " added, ", counts[Line::kChanged], " changed and ",
            counts[Line::kRewired], " rewired, in ", Plural(diff.hunks.size(), "place"), '\n');
    for (const auto& [op, count] : diff.op_counts)
      text += absl::StrFormat("%7d -> %-5d %s\n", count.first, count.second, op);
    return text + HunksText(diff, all_);
  }

  std::array<std::string, 2> paths_;
  std::vector<std::string> rules_;
  PictureFlags picture_;
  bool all_ = false;
  bool json_ = false;
};

const Registration<Diff> kDiff(120, "diff",
                               "Compare two models by structure, whatever their names and order",
                               R"(  graft diff model.onnx out.onnx
  graft diff model.onnx out.onnx --all | less
  graft diff before.graph after.graph --picture change.svg)");

}  // namespace
}  // namespace graft::cli
