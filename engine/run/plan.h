// What one run does: a pipeline with its groups expanded, its switches set, and an automaton for
// each phase. A plan never changes, so threads can share it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/program/program.h"

namespace graft {

class Automaton;

struct Plan {
  // How a phase bears on the run's Conversion.
  enum class Role : uint8_t {
    kFree,
    kKeepsLegal,      // A rewrite is refused if it leaves more illegal nodes than it found.
    kLowers,          // The rules and passes are ways to make illegal nodes legal; see Lowerer.
    kLowersAndJoins,  // So they are, and `units` then remove the nodes between lowered neighbours.
    kLowersForVersion,  // So they are, where all that the new version can express is legal.
    kSetsVersion,  // The one pass does that, and the rules mend what it leaves; see SetVersion.
  };
  struct Phase {
    Role role = Role::kFree;
    std::vector<const Rule*> rules;  // In the order in which they are tried at one node.
    std::shared_ptr<const Automaton> automaton;  // Phases with the same rules share it.
    // These take turns with the rules.
    std::vector<const Pass*> passes;
    std::vector<Plan> units;  // The pipelines that are members of the phase.
    // A patch of the phase is kept only if it leaves fewer nodes of these; see RunIfCheaper.
    std::vector<const OpDef*> costly;
  };
  std::vector<Phase> phases;
  // The rules and passes that may not take the file over its limit; see GrowthAccount.
  std::vector<const Transform*> growth_limited;
};

using Phases = std::vector<Pipeline::Phase>;

// Transforms are switched by identity: disabling a group or a pipeline leaves it out where it is
// named, and leaves out the rules of a group wherever they are. An enabled transform runs at the
// places where it is opt-in, or, if there are none and it does not run already, in a last phase of
// its own.
struct Switches {
  std::vector<const Transform*> enabled;
  std::vector<const Transform*> disabled;
  bool exact_only = false;  // Leave out `approximate` rules, unless they are enabled.
  // Limit how much the phases grow the file. The rules that are enabled are not limited.
  bool limit_growth = false;
};

// Returns the plan for these phases. The program must outlive it.
Plan MakePlan(const Phases& phases, const Switches& switches);
// Returns the same without automata. It tells what would run, and cannot be run.
Plan OutlinePlan(const Phases& phases, const Switches& switches);

}  // namespace graft
