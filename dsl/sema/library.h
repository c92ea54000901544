// The parsed files of one program, and the names that they define.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "dsl/syntax/diagnostics.h"
#include "dsl/syntax/syntax.h"
#include "engine/program/program.h"

namespace graft {

// A unit is one parsed rule file.
struct Unit {
  const SourceFile* file;
  std::shared_ptr<const SyntaxTree> tree;
  bool built_in = false;
  bool hides_helpers = false;  // Only built-in files can name its functions, patterns and sets.
  bool is_abridged = false;    // Opt-in members that it names may have been left out.
  bool imported = true;        // It was not asked for by name.
  absl::flat_hash_set<const Unit*>
      visible;  // The file itself, and all that it imports in any number of steps.
  // The list holds just null for `target any`, and is empty for a file without a `target`.
  std::vector<const Dialect*> targets;
  std::vector<std::string_view> idle_targets;  // The file names these, but this run skips them.
  // An import or a target has an error, so the file may use names that nothing here defines.
  bool lacks_names = false;
  bool lacks_target = false;  // It is checked for any target, since its own are not known.

  std::span<const Syntax> items() const { return tree->root.children; }
  // Returns whether the file's names are defined for `target`.
  bool Serves(const Dialect* target) const {
    return targets.empty() || targets[0] == nullptr || std::ranges::count(targets, target) > 0;
  }
};

// Tells where a piece of syntax is checked: in which file, and for which dialect (null for any).
struct Context {
  const Unit* unit;
  const Dialect* target;
};

// A named item: a rule, group, pipeline, back end, pattern, function or set of operators.
struct Definition {
  const Syntax* syntax;
  const Unit* unit;
  int order;

  std::string_view name() const { return (*syntax)[0].text(); }
  Tag tag() const { return syntax->tag; }
  bool is_transform() const {
    return tag() == Tag::kRule || tag() == Tag::kPass || tag() == Tag::kGroup ||
           tag() == Tag::kPipeline || tag() == Tag::kBackend;
  }
  bool is_private() const { return unit->hides_helpers && !is_transform(); }
  // Returns the context in which the definition is checked when a rule for `target` uses it.
  Context ContextFor(const Dialect* target) const {
    return {unit, !unit->targets.empty() && unit->targets[0] == nullptr ? nullptr : target};
  }
};

// What a program keeps of its loading, so that tools and queries need not parse its files again.
struct ParsedFiles {
  std::deque<Unit> units;
  // Dialects are found by name, and by whether they are built in.
  absl::flat_hash_map<std::pair<std::string_view, bool>, const Dialect*> dialects;
  absl::flat_hash_map<std::pair<const Dialect*, std::string_view>, std::vector<const OpDef*>>
      op_sets;
  std::deque<std::vector<Group::Member>> applied_lists;  // What tests apply.
};

class Library {
 public:
  Library(Program& program, Diagnostics& diagnostics)
      : program(program), catalog(program.catalog), diagnostics(diagnostics) {}
  // Has the definitions and dialects of `loaded`, which must outlive `program`, and compiles into
  // `program`.
  Library(const Program& loaded, Program& program, Diagnostics& diagnostics);

  // Hands the parsed files over to the program. The library is of no use after that.
  void Finish();

  template <typename... Parts>
  void Error(const Syntax& at, const Parts&... parts) {
    diagnostics.Error(at.span, parts...);
  }
  // Reports that `at` names no `what`, or a private helper, unless the name is lost.
  void Unknown(const Syntax& at, std::string_view what,
               std::span<const std::string_view> candidates);
  // Reports that `at` names no `what`, which is of a kind that no item can define.
  void Misspelt(const Syntax& at, std::string_view what,
                std::span<const std::string_view> candidates);

  // ---- Errors that were reported elsewhere. Each use of what they spoil counts as a consequence.

  // Notes that what `broken` was meant to declare is missing.
  void LoseNamesIn(const Syntax& broken);
  // Returns whether an error elsewhere may be why nothing has this name. Where whole files are
  // missing, any name may be lost but one that is a slip away from one of the `candidates`.
  bool IsLost(const Syntax& name, std::span<const std::string_view> candidates = {}) const;
  // These have an error in their declarations, or use what has.
  absl::flat_hash_set<const OpDef*> faulty_ops;
  absl::flat_hash_set<const Dialect*> dialects_with_lost_options;

  template <typename Form>
  Expr& NewExpr(Form form, Span span) {
    return program.exprs.emplace_back(Expr{{std::move(form)}, span});
  }
  template <typename Form>
  Pattern& NewPattern(Form form, Span span) {
    return program.patterns.emplace_back(Pattern{{std::move(form)}, span});
  }

  // ---- Dialects. A user's hides a built-in one of its name, except from built-in files.

  void AddDialect(const Dialect& dialect, bool built_in);
  const Dialect* FindDialect(std::string_view name, const Unit& from) const;
  // Returns the dialect, or reports that there is none and returns null.
  const Dialect* NeedDialect(const Syntax& name, const Unit& from);
  void AddOpSet(const Dialect& dialect, std::string_view name, std::vector<const OpDef*> ops);

  // Returns the operators that a name stands for: one, or a set. After an error there are none.
  struct Ops {
    std::vector<const OpDef*> ops;
    bool is_set = false;
    bool is_lost = false;  // The name may be that of anything, a `pattern` included.
  };
  Ops NeedOps(const Syntax& name, Context context);
  // Returns the operators that an `ops` item lists.
  std::vector<const OpDef*> OpsOf(const Syntax& item, Context context);
  // Returns the element type or the enum value that has this name, or else `none`.
  Datum FindConstant(std::string_view name) const;
  std::vector<std::string_view> ConstantNames() const;

  // ---- Definitions.

  // Enters the named items of all units, and reports those that are defined twice.
  void CollectDefinitions();
  const std::deque<Definition>& definitions() const { return definitions_; }
  // Returns the user's definition if one is in sight, or else the built-in one, or null.
  const Definition* Find(std::string_view name, Context context) const;
  // Returns the names in sight whose definitions have one of these tags.
  std::vector<std::string_view> Names(Context context, std::initializer_list<Tag> tags) const;

  // Marks a definition as being expanded, to find those that refer to themselves.
  class Expansion {
   public:
    Expansion(Library& library, const Definition& definition, const Syntax& use);
    Expansion(const Expansion&) = delete;
    Expansion& operator=(const Expansion&) = delete;
    ~Expansion() { library_.expanding_.pop_back(); }
    // Returns false if the definition refers to itself or nests too deep, which has been reported.
    explicit operator bool() const { return allowed_; }

   private:
    Library& library_;
    bool allowed_;
  };

  // A function, as checked for one target.
  struct CheckedFunction {
    const DefinedFunction* function;
    StaticType result;
    int depth;  // How deep its expression nests, counting the functions that it calls.
    bool is_faulty = false;
  };
  absl::flat_hash_map<std::pair<const Definition*, const Dialect*>, CheckedFunction> functions;

  Program& program;
  const Catalog& catalog;
  Diagnostics& diagnostics;
  std::deque<Unit> units;  // The built-in ones come first, and each follows its imports.
  std::deque<std::vector<Group::Member>> applied_lists;

 private:
  // Returns the private helper that `name` would stand for in a built-in file, or null.
  const Definition* FindPrivate(const Syntax& name) const;
  Ops FindOps(const Syntax& name, Context context);
  bool InSight(const Definition& definition, Context context) const;
  bool Clash(const Definition& a, const Definition& b) const;

  absl::flat_hash_map<std::pair<std::string_view, bool>, const Dialect*> dialects_;
  absl::flat_hash_map<std::pair<const Dialect*, std::string_view>, std::vector<const OpDef*>>
      op_sets_;
  std::deque<Definition> definitions_;
  absl::flat_hash_map<std::string_view, std::vector<const Definition*>> by_name_;
  absl::flat_hash_set<std::string_view> lost_names_;
  std::vector<const Definition*> expanding_;
};

// Returns whether a name is spelt as an operator's is: UpperCamel, perhaps after a dialect.
bool IsOperatorName(std::string_view name);

}  // namespace graft
