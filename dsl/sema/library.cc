#include "dsl/sema/library.h"

#include <absl/strings/ascii.h>

#include "dsl/syntax/item_bounds.h"

namespace graft {
namespace {

constexpr size_t kMaxExpansions = 64;

std::string_view WithoutDialect(std::string_view name) { return name.substr(name.find('.') + 1); }

}  // namespace

bool IsOperatorName(std::string_view name) { return absl::ascii_isupper(name[name.find('.') + 1]); }

void Library::Unknown(const Syntax& at, std::string_view what,
                      std::span<const std::string_view> candidates) {
  if (IsLost(at, candidates)) return diagnostics.CountConsequence();
  if (const Definition* helper = FindPrivate(at)) {
    return Error(at, '`', at.text(),
                 "` is private to the built-in rules; copy it into your file from ",
                 (*helper->syntax)[0].span.Location(), " (`graft list ", at.text(), "` prints it)");
  }
  Misspelt(at, what, candidates);
}

void Library::Misspelt(const Syntax& at, std::string_view what,
                       std::span<const std::string_view> candidates) {
  Error(at, "unknown ", what, " `", at.text(), '`',
        Suggestion(WithoutDialect(at.text()), candidates));
}

void Library::LoseNamesIn(const Syntax& broken) {
  for (const std::string_view name : NamesDeclaredIn(broken.text())) lost_names_.insert(name);
}

bool Library::IsLost(const Syntax& name, std::span<const std::string_view> candidates) const {
  const std::string_view bare = WithoutDialect(name.text());
  if (lost_names_.contains(bare)) return true;
  const auto unit = std::ranges::find(units, name.span.file, &Unit::file);
  return unit != units.end() && unit->lacks_names &&
         NearestName(bare, candidates, /*max_edits=*/1).empty();
}

Library::Library(const Program& loaded, Program& program, Diagnostics& diagnostics)
    : program(program),
      catalog(loaded.catalog),
      diagnostics(diagnostics),
      units(loaded.parsed->units),
      dialects_(loaded.parsed->dialects),
      op_sets_(loaded.parsed->op_sets) {
  program.registry = loaded.registry;
  absl::flat_hash_map<const Unit*, const Unit*> copies;
  for (size_t i = 0; i < units.size(); ++i) copies[&loaded.parsed->units[i]] = &units[i];
  for (Unit& unit : units) {
    for (const Unit* original : std::exchange(unit.visible, {}))
      unit.visible.insert(copies[original]);
  }
  CollectDefinitions();
}

void Library::Finish() {
  // Swapping keeps the units where they are, which matters since they point to each other.
  const auto parsed = std::make_shared<ParsedFiles>();
  parsed->units.swap(units);
  parsed->applied_lists.swap(applied_lists);
  parsed->dialects = std::move(dialects_);
  parsed->op_sets = std::move(op_sets_);
  program.parsed = parsed;
}

void Library::AddDialect(const Dialect& dialect, bool built_in) {
  dialects_[{dialect.name, built_in}] = &dialect;
}

const Dialect* Library::FindDialect(std::string_view name, const Unit& from) const {
  for (const bool built_in : {from.built_in, true}) {
    if (const auto found = dialects_.find({name, built_in}); found != dialects_.end())
      return found->second;
  }
  return nullptr;
}

const Dialect* Library::NeedDialect(const Syntax& name, const Unit& from) {
  if (const Dialect* dialect = FindDialect(name.text(), from)) return dialect;
  std::vector<std::string_view> names;
  for (const Dialect& dialect : catalog.dialects()) names.push_back(dialect.name);
  Unknown(name, "dialect", names);
  return nullptr;
}

void Library::AddOpSet(const Dialect& dialect, std::string_view name,
                       std::vector<const OpDef*> ops) {
  op_sets_[{&dialect, name}] = std::move(ops);
}

Library::Ops Library::NeedOps(const Syntax& name, Context context) {
  Ops found = FindOps(name, context);
  const auto is_faulty = [this](const OpDef* op) { return faulty_ops.contains(op); };
  if (!faulty_ops.empty() && std::ranges::any_of(found.ops, is_faulty))
    diagnostics.CountConsequence();
  return found;
}

Library::Ops Library::FindOps(const Syntax& name, Context context) {
  std::string_view text = name.text();
  const Dialect* dialect = context.target;
  std::vector<std::string_view> candidates;
  if (const size_t dot = text.find('.'); dot != std::string_view::npos) {
    Syntax prefix = name;
    prefix.span.end = prefix.span.begin + dot;
    dialect = NeedDialect(prefix, *context.unit);
    if (dialect == nullptr) return {};
    text.remove_prefix(dot + 1);
  } else if (const Definition* own = Find(text, context);
             own != nullptr && own->tag() == Tag::kOps) {
    const Expansion expansion(*this, *own, name);
    return expansion ? Ops{OpsOf(*own->syntax, own->ContextFor(context.target)), true} : Ops();
  }
  if (dialect == nullptr && IsLost(name)) {
    diagnostics.CountConsequence();
    return {.is_lost = true};
  }
  if (dialect == nullptr) {
    Error(name, '`', text, "` belongs to no dialect here; write `dialect.", text,
          "`, or give the file a `target`");
    return {};
  }
  if (const OpDef* op = dialect->FindOp(text)) return {{op}};
  if (const auto set = op_sets_.find({dialect, text}); set != op_sets_.end()) {
    if (lost_names_.contains(text)) diagnostics.CountConsequence();  // It lacks a member.
    return {set->second, true};
  }

  candidates = Names(context, {Tag::kOps, Tag::kPattern});
  for (const auto& entry : op_sets_) {
    if (entry.first.first == dialect) candidates.push_back(entry.first.second);
  }
  std::ranges::sort(candidates);
  for (const OpDef* op : dialect->ops) candidates.push_back(op->name);
  Unknown(name, Cat(dialect->name, " operator"), candidates);
  return {.is_lost = IsLost(name, candidates)};
}

std::vector<const OpDef*> Library::OpsOf(const Syntax& item, Context context) {
  std::vector<const OpDef*> all;
  for (const Syntax& member : item.children.subspan(1)) {
    for (const OpDef* op : NeedOps(member, context).ops) {
      if (std::ranges::count(all, op) == 0) all.push_back(op);
    }
  }
  return all;
}

Datum Library::FindConstant(std::string_view name) const {
  if (const std::optional<DType> dtype = DTypeNamed(name)) return Datum::Of(*dtype);
  for (const Dialect& dialect : catalog.dialects()) {
    for (const EnumDef& choices : dialect.enums) {
      if (std::ranges::count(choices.values, name) > 0) return Datum::Enum(std::string(name));
    }
  }
  return {};
}

std::vector<std::string_view> Library::ConstantNames() const {
  std::vector<std::string_view> names;
  for (int i = 1; i < kDTypeCount; ++i) names.push_back(DTypeName(static_cast<DType>(i)));
  for (const Dialect& dialect : catalog.dialects()) {
    for (const EnumDef& choices : dialect.enums)
      names.insert(names.end(), choices.values.begin(), choices.values.end());
  }
  return names;
}

// Rules, groups and pipelines are named on the command line, where every file is in sight.
bool Library::Clash(const Definition& a, const Definition& b) const {
  if (a.unit->built_in != b.unit->built_in) return false;
  const auto served_by = [](const Unit* unit) {
    return [unit](const Dialect* d) { return unit->Serves(d); };
  };
  const bool share_a_target =
      a.unit->Serves(nullptr) || std::ranges::any_of(a.unit->targets, served_by(b.unit));
  const auto sees_both = [&](const Unit& unit) {
    return unit.visible.contains(a.unit) && unit.visible.contains(b.unit);
  };
  return share_a_target && (a.unit->built_in || (a.is_transform() && b.is_transform()) ||
                            std::ranges::any_of(units, sees_both));
}

void Library::CollectDefinitions() {
  constexpr Tag kNamed[] = {Tag::kRule,     Tag::kPass,    Tag::kGroup,
                            Tag::kPipeline, Tag::kPattern, Tag::kFunction,
                            Tag::kExtern,   Tag::kOps,     Tag::kBackend};
  for (const Unit& unit : units) {
    for (const Syntax& item : unit.items()) {
      if (std::ranges::count(kNamed, item.tag) == 0) continue;
      const Definition& added = definitions_.emplace_back(
          Definition{&item, &unit, static_cast<int>(definitions_.size())});
      std::vector<const Definition*>& namesakes = by_name_[added.name()];
      const auto first = std::ranges::find_if(
          namesakes, [&](const Definition* other) { return Clash(*other, added); });
      if (first != namesakes.end()) {
        Error(item[0], '`', added.name(), "` is already defined, at ",
              (*(*first)->syntax)[0].span.Location());
      } else {
        namesakes.push_back(&added);
      }
    }
  }
}

const Definition* Library::FindPrivate(const Syntax& name) const {
  const auto namesakes = by_name_.find(name.text());
  const auto user = std::ranges::find(units, name.span.file, &Unit::file);
  if (namesakes == by_name_.end() || user == units.end() || user->built_in) return nullptr;
  for (const Definition* helper : namesakes->second) {
    const auto served = [&](const Dialect* target) { return helper->unit->Serves(target); };
    if (helper->is_private() &&
        (user->targets.empty() || std::ranges::any_of(user->targets, served)))
      return helper;
  }
  return nullptr;
}

bool Library::InSight(const Definition& definition, Context context) const {
  if (definition.is_private() && !context.unit->built_in) return false;
  return definition.unit->Serves(context.target) &&
         (definition.unit->built_in || context.unit->visible.contains(definition.unit));
}

const Definition* Library::Find(std::string_view name, Context context) const {
  const auto namesakes = by_name_.find(name);
  if (namesakes == by_name_.end()) return nullptr;
  const Definition* found = nullptr;  // The user's come last.
  for (const Definition* definition : namesakes->second) {
    if (InSight(*definition, context)) found = definition;
  }
  return found;
}

std::vector<std::string_view> Library::Names(Context context,
                                             std::initializer_list<Tag> tags) const {
  std::vector<std::string_view> names;
  for (const Definition& definition : definitions_) {
    if (std::ranges::count(tags, definition.tag()) > 0 && InSight(definition, context))
      names.push_back(definition.name());
  }
  return names;
}

Library::Expansion::Expansion(Library& library, const Definition& definition, const Syntax& use)
    : library_(library) {
  const bool recursive = std::ranges::count(library.expanding_, &definition) > 0;
  allowed_ = !recursive && library.expanding_.size() < kMaxExpansions;
  library.expanding_.push_back(&definition);
  if (recursive) {
    library.Error(use, '`', definition.name(),
                  "` is defined in terms of itself, and recursion is not allowed");
  } else if (!allowed_) {
    library.Error(use, "definitions refer to each other more than ", kMaxExpansions, " deep");
  }
}

}  // namespace graft
