#include "dsl/sema/targets.h"

#include "dsl/syntax/item_bounds.h"

namespace graft {
namespace {

bool NeedsTarget(const Syntax& item) {
  return item.tag == Tag::kRule || item.tag == Tag::kPass || item.tag == Tag::kGroup ||
         item.tag == Tag::kPipeline || item.tag == Tag::kTest || item.tag == Tag::kBackend;
}

void AddTarget(const Dialect* dialect, Unit& unit) {
  if (std::ranges::count(unit.targets, dialect) == 0) unit.targets.push_back(dialect);
}

// Adds the dialect that a name with an error is near to, if there is one.
void GuessTarget(const Library& library, std::string_view name, Unit& unit) {
  std::vector<std::string_view> names;
  for (const Dialect& dialect : library.catalog.dialects()) names.push_back(dialect.name);
  const Dialect* dialect = library.FindDialect(name, unit);
  // Dialects' names are short, and a lost one may be near to another by chance.
  if (dialect == nullptr && !unit.lacks_names)
    dialect = library.FindDialect(NearestName(name, names), unit);
  if (dialect != nullptr) AddTarget(dialect, unit);
}

void ReadTargetLine(Library& library, const Syntax& line, Unit& unit) {
  for (const Syntax& name : line.children) {
    if (std::ranges::count(unit.idle_targets, name.text()) > 0) continue;
    if (name.text() == "any" && line.size() == 1) {
      if (unit.targets.empty()) AddTarget(nullptr, unit);
    } else if (const Dialect* dialect = library.NeedDialect(name, unit)) {
      AddTarget(dialect, unit);
    } else if (!library.IsLost(name)) {
      GuessTarget(library, name.text(), unit);
    }
  }
}

// Returns whether a kBroken was meant as the `target` line, and if so adds what it names.
bool ReadBrokenTargetLine(const Library& library, const Syntax& broken, Unit& unit) {
  const std::vector<LooseToken> tokens = LooseTokens(broken.text());
  constexpr std::string_view kTarget[] = {"target"};
  if (tokens.empty() ||
      (tokens[0].text != kTarget[0] && NearestName(tokens[0].text, kTarget).empty()))
    return false;
  for (size_t i = 1; i < tokens.size() && !tokens[i].starts_line; ++i)
    GuessTarget(library, tokens[i].text, unit);
  return true;
}

}  // namespace

void ResolveTargets(Library& library, Unit& unit) {
  bool has_line = false;
  bool missed_line = false;
  for (const Syntax& item : unit.items()) {
    if (item.tag == Tag::kBroken && !has_line) has_line = ReadBrokenTargetLine(library, item, unit);
    if (NeedsTarget(item) && !has_line && !std::exchange(missed_line, true)) {
      library.Error(item,
                    "a `target` line must come first, naming the dialects that the rules are for, "
                    "as in `target onnx`");
    }
    if (item.tag != Tag::kTarget) continue;
    if (std::exchange(has_line, true))
      library.Error(item, "a file has one `target` line; list the dialects with commas");
    ReadTargetLine(library, item, unit);
  }
  if (!unit.targets.empty() || !(has_line || missed_line)) return;
  unit.targets = {nullptr};
  unit.lacks_target = unit.lacks_names = true;
}

std::vector<const Dialect*> TargetsOfTest(Library& library, const Syntax& test, const Unit& unit) {
  const Syntax* own = test.Find(Tag::kTarget);
  if (own == nullptr && unit.targets[0] != nullptr) return unit.targets;
  if (own == nullptr && !unit.lacks_target)
    library.Error(test[0], "in a file for any target, a test starts with a `target` of its own");
  std::vector<const Dialect*> targets;
  for (size_t i = 0; own != nullptr && i < own->size(); ++i) {
    const Dialect* dialect = library.NeedDialect((*own)[i], unit);
    if (dialect != nullptr && !unit.Serves(dialect))
      library.Error((*own)[i], "this is not one of the file's targets");
    if (dialect != nullptr && unit.Serves(dialect)) targets.push_back(dialect);
  }
  return targets;
}

}  // namespace graft
