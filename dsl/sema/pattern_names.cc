// The names of a pattern: which are lists, which slots they take, and whether they are always
// bound.
#include "dsl/sema/pattern_checker.h"

namespace graft {

const Syntax* PatternChecker::ArgumentFor(const Syntax& name, const Place& place) {
  if (place.expansion == nullptr) return nullptr;
  const std::span<const Syntax> parameters = place.expansion->parameters->children;
  const auto found = std::ranges::find(parameters, name.text(), &Syntax::text);
  return found == parameters.end() ? nullptr
                                   : place.expansion->arguments[found - parameters.begin()];
}

// A definition's own names are private to each use. A parameter that is given a name is that name.
PatternChecker::Place::Name PatternChecker::NameAt(const Syntax& name, const Place& place) {
  if (place.expansion == nullptr) return {name.text(), name.span, false};
  const Syntax* argument = ArgumentFor(name, place);
  if (argument != nullptr && argument->tag == Tag::kVariable && argument->text() != "_") {
    return NameAt((*argument)[0], {.expansion = place.expansion->caller});
  }
  return {private_names_.emplace_back(Cat(name.text(), '#', place.expansion->id)), name.span, true};
}

bool PatternChecker::AlwaysBinds(const Pattern& pattern, std::string_view name) const {
  const auto binds = [&](const Pattern* child) { return AlwaysBinds(*child, name); };
  if (const auto* either = pattern.As<EitherPattern>())
    return std::ranges::all_of(either->alternatives, binds);
  if (SlotOf(pattern) >= 0 && std::ranges::any_of(occurrences_, [&](const Occurrence& o) {
        return o.pattern == &pattern && o.name.text == name;
      })) {
    return true;
  }
  // A repetition may have no rounds, and then binds only its lists.
  const auto* chain = pattern.As<ChainPattern>();
  const bool may_be_empty =
      pattern.Is<RepeatPattern>() || (chain != nullptr && chain->min_links == 0);
  const auto outside_it = [&](const Occurrence& o) {
    return o.name.text == name && o.repetitions.empty();
  };
  if (may_be_empty && std::ranges::any_of(occurrences_, outside_it))
    return chain != nullptr && binds(chain->bottom);
  if (std::ranges::any_of(ChildrenOf(pattern), binds)) return true;
  const auto* node = pattern.As<NodePattern>();
  return node != nullptr && !node->ops.empty() &&
         std::ranges::any_of(node->ops[0].named, binds, &OpPattern::Named::pattern);
}

void PatternChecker::BindNames(const Pattern& root) {
  bool has_choices = false;
  ForEachPart(root, [&](const Pattern& part) {
    has_choices |= part.Is<EitherPattern, RepetitionPattern, ParameterPattern>();
  });
  for (const Occurrence& occurrence : occurrences_) {
    if (SlotOf(*occurrence.pattern) < 0) BindName(root, occurrence.name.text, has_choices);
  }
}

// The names in a piece that has an error may be anything, so that no use of them is another error.
void PatternChecker::BindRemainingNames(const Syntax& syntax) {
  for (const Syntax& child : syntax.children) BindRemainingNames(child);
  if (syntax.tag != Tag::kVariable && syntax.tag != Tag::kAt) return;
  const Syntax& name = syntax[0];
  if (name.text() == "_" || IsOperatorName(name.text()) || scope_.Find(name.text()) != nullptr)
    return;
  scope_.Add({name.text(), name.span, scope_.NewSlot(), types::kAny, 0, /*names_node=*/true});
}

void PatternChecker::BindName(const Pattern& root, std::string_view name, bool has_choices) {
  absl::InlinedVector<Occurrence*, 4> uses;
  for (Occurrence& occurrence : occurrences_) {
    if (occurrence.name.text == name) uses.push_back(&occurrence);
  }
  const Variable* earlier = scope_.Find(name);
  Variable variable = earlier != nullptr
                          ? *earlier
                          : Variable{name, uses[0]->name.span, scope_.NewSlot(), {0, 0}, INT_MAX};
  variable.names_node |= uses_lost_name_;
  StaticType type = {0, 0};
  for (const Occurrence* use : uses) {
    type = type | use->type;
    variable.names_node |= use->pattern->Is<NamedPattern>();
    variable.under_shared |= use->under_shared;
    variable.ops.insert(variable.ops.end(), use->ops.begin(), use->ops.end());
    if (earlier != nullptr) continue;
    variable.list_depth = std::min(variable.list_depth, static_cast<int>(use->repetitions.size()));
    if (use->name.span.begin < variable.span.begin) variable.span = use->name.span;
  }

  for (Occurrence* use : uses) {
    // Each repetition that makes the name a list has a slot of its own for one round.
    int slot = variable.slot;
    for (int level = 0; level < std::min<int>(variable.list_depth, use->repetitions.size());
         ++level) {
      std::vector<RepetitionPattern::Gathered>& gathered = use->repetitions[level]->gathered;
      auto entry = std::ranges::find(gathered, slot, &RepetitionPattern::Gathered::outer);
      if (entry == gathered.end()) entry = gathered.insert(entry, {scope_.NewSlot(), slot});
      slot = entry->inner;
    }
    use->pattern->Get<BindingPattern>().slot = slot;
    if (auto* leaf = use->pattern->As<VariablePattern>()) leaf->names_node = variable.names_node;
    if (use->repetitions.size() < variable.list_depth) {
      library_.diagnostics.Error(use->name.span, '`', name,
                                 "` is a list, so it can stand only before `...`");
    } else if (use->pattern->Is<OutputPattern>() && !variable.names_node) {
      library_.diagnostics.Error(use->name.span, '`', name, "` names no node; write `", name,
                                 " @ Op(…)` somewhere in the pattern");
    }
  }
  if (uses[0]->name.is_private) return;
  if (earlier != nullptr) {
    *scope_.Find(name) = std::move(variable);
    return;
  }
  if (!failed_ && has_choices && !AlwaysBinds(root, name)) {
    library_.diagnostics.Error(
        variable.span, '`', name,
        "` is bound by only some of the alternatives; bind it in each, or write `_`");
  }
  if (type.Overlaps(types::kNode | types::kTensor)) type = type.Without(types::kValue);
  for (int level = 0; level < variable.list_depth; ++level) type = StaticType::ListOf(type);
  variable.type = uses_lost_name_ ? types::kAny : type;
  scope_.Add(std::move(variable));
}

}  // namespace graft
