#include "driver/selection.h"

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_set.h>

#include "dsl/syntax/diagnostics.h"
#include "engine/program/backend.h"
#include "formats/table/table.h"

namespace graft {
namespace {

class PlanChooser {
 public:
  // A transform that is compiled for several dialects of one file format runs once, as its model's.
  PlanChooser(const Program& program, const Dialect& dialect)
      : program_(program), dialect_(dialect) {
    const FormatDescriptor& format = NativeFormatOf(dialect);
    for (const Transform& transform : program.transforms) {
      const bool own = transform.target == nullptr || transform.target == &dialect;
      if (own || (format.hosts(*transform.target) && !transforms_.contains(transform.order)))
        transforms_[transform.order] = &transform;
    }
  }

  // The user's, which come last, hide built-in ones.
  const Transform* Find(std::string_view name) const {
    const auto found =
        std::find_if(transforms_.rbegin(), transforms_.rend(),
                     [name](const auto& entry) { return entry.second->name == name; });
    return found == transforms_.rend() ? nullptr : found->second;
  }

  absl::StatusOr<std::vector<const Transform*>> Need(std::span<const std::string> names) const {
    std::vector<const Transform*> found;
    for (const std::string& name : names) {
      if (found.emplace_back(Find(name)) != nullptr) continue;
      if (std::ranges::count(program_.transforms, name, &Transform::name) > 0)
        return Invalid('`', name, "` is not written for the target ", dialect_.name);
      std::vector<std::string_view> known;
      for (const auto& entry : transforms_) known.push_back(entry.second->name);
      const std::string suggestion = Suggestion(name, known);
      return Invalid("there is no rule, group or pipeline `", name, '`',
                     suggestion.empty() ? "; `graft list` shows them" : suggestion);
    }
    return found;
  }

  absl::StatusOr<std::vector<const Transform*>> NeedRunnable(
      std::span<const std::string> names) const {
    GRAFT_ASSIGN(std::vector<const Transform*> found, Need(names));
    for (const Transform* transform : found) {
      if (transform->Is<Backend>())
        return Invalid('`', transform->name, "` is a back end; name it with `--backend`");
    }
    return found;
  }

  absl::StatusOr<Phases> OwnRules(bool has_backend) const {
    absl::flat_hash_set<int> of_backends;
    for (const std::shared_ptr<Backend>& backend : program_.backends) {
      for (const Transform* named : backend->simplifiers) {
        for (const Transform* member : WithMembers(*named)) of_backends.insert(member->order);
      }
      for (const Transform* lowering : LoweringsOf(*backend)) of_backends.insert(lowering->order);
    }
    const auto is_own = [&](const Transform& transform) {
      return transform.Is<Rule>() && !transform.built_in && !transform.imported &&
             !of_backends.contains(transform.order);
    };
    Phases phases(1);
    for (const auto& entry : transforms_) {
      if (is_own(*entry.second)) phases[0].members.push_back({entry.second});
    }
    const auto other = std::ranges::find_if(program_.transforms, is_own);
    if (!phases[0].members.empty() || has_backend) return phases;
    for (const std::shared_ptr<Backend>& backend : program_.backends) {
      if (!backend->built_in && !backend->imported)
        return Invalid(backend->span.file->path,
                       ": it has no rules to run but those of a back end; give `--backend ",
                       backend->name, '`');
    }
    if (other == program_.transforms.end()) return phases;
    return Invalid(other->get().span.file->path, ": the rules are for ", other->get().target->name,
                   ", but the model is ", dialect_.name);
  }

 private:
  const Program& program_;
  const Dialect& dialect_;
  std::map<int, const Transform*> transforms_;  // By Transform::order.
};

void AddOptIns(const Transform& transform, const std::string& within,
               std::map<std::string, std::string>& members) {
  for (const Pipeline::Phase& phase : PhasesOf(transform)) {
    for (const auto& [member, opt_in] : phase.members) {
      if (opt_in) members.try_emplace(member->name, within);
      AddOptIns(*member, opt_in ? member->name : within, members);
    }
  }
}

// Enables the `approximate` rules that `transform` runs, so that `exact_only` leaves it whole.
void EnableApproximateRules(const Transform& transform, Switches& switches) {
  if (std::ranges::count(switches.disabled, &transform) > 0) return;
  if (IsApproximate(transform)) switches.enabled.push_back(&transform);
  for (const Pipeline::Phase& phase : PhasesOf(transform)) {
    for (const Group::Member& member : phase.members) {
      if (!member.opt_in) EnableApproximateRules(*member.transform, switches);
    }
  }
}

}  // namespace

Phases PhasesToRun(const Transform& transform) {
  return transform.Is<Pipeline>() ? PhasesOf(transform) : Phases{{{{&transform}}}};
}

absl::StatusOr<ChosenPhases> ChoosePhases(const Program& program, const Dialect& dialect,
                                          const Selection& selection) {
  const PlanChooser chooser(program, dialect);
  Switches switches;
  GRAFT_ASSIGN(switches.enabled, chooser.NeedRunnable(selection.enable));
  GRAFT_ASSIGN(switches.disabled, chooser.NeedRunnable(selection.disable));
  Phases phases;
  Phases own;  // The user's rules, where they run beside the built-in ones.
  const Transform* pipeline = nullptr;
  if (!selection.only.empty()) {
    GRAFT_ASSIGN(const std::vector<const Transform*> only, chooser.NeedRunnable(selection.only));
    phases.emplace_back();
    for (const Transform* transform : only) phases[0].members.push_back({transform});
  } else if (selection.pipeline.empty()) {
    pipeline = chooser.Find("default");
    if (selection.has_own_files &&
        (pipeline == nullptr || pipeline->built_in || pipeline->imported)) {
      const bool has_backend = !selection.backend.empty();
      pipeline = has_backend ? FindBuiltIn(program, dialect, "default") : nullptr;
      GRAFT_ASSIGN((has_backend ? own : phases), chooser.OwnRules(has_backend));
    }
  } else if (selection.pipeline != "none") {
    GRAFT_ASSIGN(const std::vector<const Transform*> named, chooser.Need({&selection.pipeline, 1}));
    pipeline = named[0];
    if (pipeline->kind != Transform::Kind::kPipeline)
      return Invalid('`', pipeline->name, "` is not a pipeline; run it with `--only`");
  }
  if (pipeline != nullptr) {
    phases = PhasesToRun(*pipeline);
    switches.exact_only = pipeline->built_in && pipeline->name == "default";
    switches.limit_growth = switches.exact_only;
  }
  std::vector<const Transform*> asked_for = switches.enabled;
  if (!selection.backend.empty() && selection.only.empty() && selection.pipeline.empty()) {
    GRAFT_ASSIGN(const Backend* backend, FindBackend(program, dialect, selection.backend));
    for (const Transform* more : backend->simplifiers) {
      const bool is_disabled = std::ranges::count(switches.disabled, more) > 0;
      if (!is_disabled) std::ranges::copy(PhasesToRun(*more), std::back_inserter(phases));
      asked_for.push_back(more);
    }
  }
  for (const Transform* transform : asked_for) {
    if (switches.exact_only && transform->built_in && transform->Is<Pipeline>())
      EnableApproximateRules(*transform, switches);
  }
  if (!own.empty() && !own[0].members.empty()) {
    // They see the model as it was read, and again once it is simplified.
    phases.insert(phases.begin(), own[0]);
    phases.push_back(own[0]);
    for (const Group::Member& member : own[0].members) switches.enabled.push_back(member.transform);
  }
  return ChosenPhases{std::move(phases), std::move(switches)};
}

absl::StatusOr<Plan> ChoosePlan(const Program& program, const Dialect& dialect,
                                const Selection& selection) {
  GRAFT_ASSIGN(const ChosenPhases chosen, ChoosePhases(program, dialect, selection));
  return MakePlan(chosen.phases, chosen.switches);
}

const Transform* FindBuiltIn(const Program& program, const Dialect& dialect,
                             std::string_view name) {
  for (const Transform& transform : program.transforms) {
    if (transform.built_in && transform.name == name &&
        (transform.target == nullptr || transform.target == &dialect))
      return &transform;
  }
  return nullptr;
}

absl::StatusOr<const Backend*> FindBackend(const Program& program, const Dialect& dialect,
                                           const std::string& name) {
  const Transform* found = PlanChooser(program, dialect).Find(name);
  if (found != nullptr && found->Is<Backend>()) return found->As<Backend>();
  std::vector<std::string_view> known;
  for (const std::shared_ptr<Backend>& backend : program.backends) {
    if (backend->name == name)
      return Invalid("the back end `", name, "` is for ", backend->target->name,
                     ", but the model is ", dialect.name);
    known.push_back(backend->name);
  }
  const std::string suggestion = Suggestion(name, known);
  return Invalid(
      "there is no back end `", name, '`',
      suggestion.empty() ? "; give the file that declares it with `--rules`" : suggestion);
}

absl::StatusOr<const Transform*> FindTransform(const Program& program, const Dialect& dialect,
                                               const std::string& name) {
  GRAFT_ASSIGN(const std::vector<const Transform*> found,
               PlanChooser(program, dialect).Need({&name, 1}));
  return found[0];
}

std::map<std::string, std::string> OptInMembers(const Program& program, std::string_view pipeline) {
  std::map<std::string, std::string> members;
  for (const Transform& transform : program.transforms) {
    if (transform.name == pipeline) AddOptIns(transform, "", members);
  }
  return members;
}

}  // namespace graft
