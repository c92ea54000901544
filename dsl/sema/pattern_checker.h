// Compiles the syntax of a pattern into a Pattern.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "dsl/sema/library.h"
#include "dsl/sema/scope.h"

namespace graft {

// Checks one pattern. Its new names are added to the scope; those that were there already must
// equal what they hold.
class PatternChecker {
 public:
  // With `all_shared`, every inner node may have other uses.
  PatternChecker(Library& library, Context context, Scope& scope, bool all_shared)
      : library_(library), context_(context), scope_(scope), all_shared_(all_shared) {}

  // Checks a rule's first pattern, which must match the result of a node.
  const Pattern* CheckRoot(const Syntax& syntax);
  // Checks the pattern of an `also`, and works out how its root is found from the names bound so
  // far.
  AlsoClause CheckFurtherRoot(const Syntax& syntax);
  // Checks the pattern after an `is`, which may match any value.
  const Pattern* CheckValue(const Syntax& syntax);
  // Reports the errors of a `pattern` definition. Each use compiles it anew.
  void CheckDefinition(const Definition& definition);

 private:
  // One use of a `pattern` definition: its parameters, and the names that are private to it.
  struct Expansion {
    const Syntax* parameters;
    std::vector<const Syntax*> arguments;
    const Expansion* caller;
    Context caller_context;
    int id;
  };

  // Where a piece of a pattern stands, and what the syntax around it has said about it.
  struct Place {
    Context context;
    const Expansion* expansion = nullptr;
    std::vector<RepetitionPattern*> repetitions;  // Outermost first.
    int depth = 0;                                // The most nodes between here and the root.
    int nesting = 0;
    bool under_shared = false;
    const ArgDef* arg = nullptr;  // Set within a named argument.
    int arg_depth = 0;            // The list brackets around it there.

    // These wait for the node that they apply to.
    struct Name {
      std::string_view text;
      Span span;
      bool is_private;
    };
    std::vector<Name> names;
    bool shared = false;
    int output = 0;
    bool all_outputs = false;
    // These wait for a leaf.
    bool constant = false;
    bool optional = false;

    Place Inside(int nodes) const;
  };

  // A name at one place.
  struct Occurrence {
    Place::Name name;
    Pattern* pattern;
    std::vector<RepetitionPattern*> repetitions;
    StaticType type;
    int depth;
    bool is_operand;
    bool under_shared = false;
    std::vector<const OpDef*> ops;
  };

  // Structure: pattern_checker.cc.
  Pattern* Lower(const Syntax& syntax, Place place);
  static bool IsAllOutputs(const Syntax& syntax);
  Pattern* LowerOperand(const Syntax& syntax, const Place& place);
  Pattern* LowerOutput(const Syntax& syntax, Place place);
  Pattern* LowerVariable(const Syntax& syntax, Place place);
  Pattern* LowerArgument(const Syntax& name, const Syntax& argument, const Place& place);
  Pattern* LowerLiteral(const Syntax& syntax, const Place& place);
  Pattern* LowerUse(const Syntax& syntax, const Definition& definition, Place place);
  template <typename Form>
  Pattern* Leaf(Form form, const Syntax& syntax, const Place& place);
  template <typename... Parts>
  Pattern* Error(const Syntax& at, const Parts&... parts) {
    library_.Error(at, parts...);
    failed_ = true;
    return &library_.NewPattern(AnyPattern{}, at.span);
  }

  // Operators and their arguments: pattern_calls.cc.
  struct Call;
  Pattern* LowerMatch(const Syntax& syntax, Place place);
  Pattern* LowerLost(const Syntax& syntax, const Place& place);
  Pattern* LowerChain(const Syntax& syntax, Call& call, const Place& place);
  Pattern* LowerGroup(const Syntax& syntax, Call& call, const Place& place);
  CallPattern LowerCall(const Syntax& syntax, Call& call, const Place& place);
  std::optional<std::string> MakeForm(const OpDef& op, const Call& call, OpPattern& form,
                                      const Syntax*& at);
  Pattern* WithNames(Pattern* node, const Place& place);

  // Names: pattern_names.cc.
  Place::Name NameAt(const Syntax& name, const Place& place);
  static const Syntax* ArgumentFor(const Syntax& name, const Place& place);
  void BindNames(const Pattern& root);
  void BindRemainingNames(const Syntax& syntax);
  void BindName(const Pattern& root, std::string_view name, bool has_choices);
  bool AlwaysBinds(const Pattern& pattern, std::string_view name) const;

  Library& library_;
  Context context_;
  Scope& scope_;
  bool all_shared_;
  bool failed_ = false;
  bool uses_lost_name_ = false;  // It may be that of a `pattern`, which can bind names to anything.
  int size_ = 0;
  int expansions_ = 0;
  std::vector<Occurrence> occurrences_;
  std::vector<const OpDef*> ops_;  // All the operators that the pattern names.
  std::deque<std::string> private_names_;
};

}  // namespace graft
