#include "dsl/sema/loader.h"

#include <map>

#include "dsl/graph/graph_reader.h"
#include "dsl/sema/dialect_checker.h"
#include "dsl/sema/expr_checker.h"
#include "dsl/sema/pattern_checker.h"
#include "dsl/sema/targets.h"
#include "dsl/sema/transform_checker.h"
#include "dsl/sema/unit_reader.h"
#include "engine/eval/declaration_interpreter.h"
#include "engine/match/binder.h"

namespace graft {
namespace {

// Definitions that nothing uses are checked too.
void CheckDefinition(Library& library, TransformChecker& transforms, const Definition& definition,
                     const Dialect* target) {
  const Syntax& syntax = *definition.syntax;
  const Context context = {definition.unit, target};
  Scope scope;
  if (definition.is_transform()) transforms.Check(definition, target, syntax[0]);
  if (syntax.tag == Tag::kExtern) ExprChecker(library, context, scope).CheckExtern(definition);
  if (syntax.tag == Tag::kFunction)
    ExprChecker(library, context, scope).CheckFunction(definition, syntax[0]);
  if (syntax.tag == Tag::kOps) library.NeedOps(syntax[0], context);
  if (syntax.tag == Tag::kPattern)
    PatternChecker(library, context, scope, false).CheckDefinition(definition);
}

// Whether a graph has an operator whose declaration has an error or is lost, so that reading it
// would only add false errors.
bool NeedsFaultyOperator(Library& library, const Syntax& syntax, Context context) {
  if (syntax.tag == Tag::kCall && syntax[0].tag == Tag::kName) {
    const std::string_view name = syntax[0].text();
    const size_t dot = name.find('.');
    const Dialect* dialect = dot == std::string_view::npos
                                 ? context.target
                                 : library.catalog.FindDialect(name.substr(0, dot));
    const OpDef* op = dialect != nullptr ? dialect->FindOp(name.substr(dot + 1)) : nullptr;
    if (op == nullptr ? library.IsLost(syntax[0]) : library.faulty_ops.contains(op)) return true;
    if (library.dialects_with_lost_options.contains(dialect)) return true;
  }
  return std::ranges::any_of(syntax.children, [&](const Syntax& child) {
    return NeedsFaultyOperator(library, child, context);
  });
}

// What the tests of one file apply. Each list is stored once, with the parsed files.
class AppliedLists {
 public:
  using Members = std::span<const Group::Member>;

  AppliedLists(Library& library, TransformChecker& transforms)
      : library_(library), transforms_(transforms) {}

  Members Of(const Syntax& test, Context context) {
    if (const Syntax* apply = test.Find(Tag::kPhase))
      return Intern(transforms_.CheckMembers(*apply, context));
    const auto [entry, is_new] = all_rules_.try_emplace(context.target);
    AllRules& all = entry->second;
    if (is_new) all = CheckAllRules(test, context);
    if (all.has_error) library_.diagnostics.CountConsequence();
    return all.members;
  }

 private:
  struct AllRules {
    Members members;
    bool has_error = false;
  };

  AllRules CheckAllRules(const Syntax& test, Context context) {
    const size_t errors = library_.diagnostics.count();
    std::vector<Group::Member> members;
    for (const Definition& definition : library_.definitions()) {
      if (definition.unit == context.unit && definition.tag() == Tag::kRule)
        members.push_back({transforms_.Check(definition, context.target, test)});
    }
    // What is broken may have been a rule.
    const bool is_broken = context.unit->tree->root.Find(Tag::kBroken) != nullptr;
    return {Intern(std::move(members)), is_broken || library_.diagnostics.count() > errors};
  }

  Members Intern(std::vector<Group::Member> members) {
    Key key;
    for (const Group::Member& member : members) key.emplace_back(member.transform, member.opt_in);
    const auto [entry, is_new] = lists_.try_emplace(std::move(key));
    if (is_new) entry->second = library_.applied_lists.emplace_back(std::move(members));
    return entry->second;
  }

  using Key = std::vector<std::pair<const Transform*, bool>>;
  Library& library_;
  TransformChecker& transforms_;
  absl::flat_hash_map<const Dialect*, AllRules> all_rules_;
  absl::flat_hash_map<Key, Members> lists_;
};

// Adds the test, unless it has an error or uses what has.
void LoadTest(Library& library, AppliedLists& applied, const Syntax& syntax, Context context,
              const std::shared_ptr<const Program>& program, std::vector<TestCase>& tests) {
  const size_t errors = library.diagnostics.count();
  TestCase test = {Unquoted(syntax[0], library.diagnostics), syntax[0].span, context.target};
  test.apply = applied.Of(syntax, context);
  if (!library.diagnostics.empty() && NeedsFaultyOperator(library, syntax, context)) return;
  const auto reader = [&](const Syntax* expected) -> std::function<Graph()> {
    const GraphSyntax source = {CatalogOf(program), context.target, syntax.Find(Tag::kGraph),
                                expected};
    ReadGraphSyntax(source, library.diagnostics);
    return [source, tree = context.unit->tree] {
      Diagnostics none;  // It has just been read without any.
      Graph graph = ReadGraphSyntax(source, none);
      graph.TrustDeclarations();
      return graph;
    };
  };
  test.graph = reader(nullptr);
  if (const Syntax* expected = syntax.Find(Tag::kBody)) test.expected = reader(expected);
  if (library.diagnostics.count() == errors) tests.push_back(std::move(test));
}

absl::StatusOr<Loaded> LoadFor(bool only_needed, const LoadRequest& request,
                               Diagnostics& diagnostics) {
  const auto program = std::make_shared<Program>();
  program->catalog.SetLanguage(DeclarationInterpreter(), BinderAsTester());
  program->registry = request.registry;
  Library library(*program, diagnostics);
  GRAFT_TRY(ReadUnits(request, only_needed, library));

  DialectChecker dialects(library);
  dialects.Declare();
  for (Unit& unit : library.units) ResolveTargets(library, unit);
  library.CollectDefinitions();
  dialects.CheckExpressions();

  TransformChecker transforms(library);
  for (const Definition& definition : library.definitions()) {
    for (const Dialect* target : definition.unit->targets)
      CheckDefinition(library, transforms, definition, target);
  }

  Loaded loaded = {program};
  for (const Unit& unit : library.units) {
    const bool wanted =
        request.tests == LoadRequest::Tests::kBuiltIn ? unit.built_in : !unit.imported;
    AppliedLists applied(library, transforms);
    for (const Syntax& item : unit.items()) {
      if (item.tag != Tag::kTest || !wanted || request.tests == LoadRequest::Tests::kNone) continue;
      for (const Dialect* target : TargetsOfTest(library, item, unit))
        LoadTest(library, applied, item, {&unit, target}, program, loaded.tests);
    }
  }
  loaded.faulty = transforms.faulty();
  std::erase_if(program->transforms,
                [&](const Transform& transform) { return loaded.faulty.contains(&transform); });
  library.Finish();
  return loaded;
}

// Whether the program has the dialects that were asked for, and each name for one of them.
bool HasAllAskedFor(const LoadRequest& request, const Program& program) {
  // The rules of a vendor's dialect are also those of the dialect that hosts it.
  const auto is_served = [&](const std::string& name) {
    const Dialect* dialect = program.catalog.FindDialect(name);
    return dialect != nullptr && dialect->domain.value_or("").empty();
  };
  const auto is_defined = [&](const std::string& name) {
    return std::ranges::any_of(program.transforms, [&](const Transform& transform) {
      return transform.name == name &&
             (transform.target == nullptr ||
              std::ranges::count(request.dialects, transform.target->name) > 0);
    });
  };
  return std::ranges::all_of(request.dialects, is_served) &&
         (!request.names || std::ranges::all_of(*request.names, is_defined));
}

}  // namespace

absl::StatusOr<Loaded> LoadDespiteErrors(const LoadRequest& request, Diagnostics& diagnostics) {
  if (request.dialects.empty() && !request.names) return LoadFor(false, request, diagnostics);
  // A file may use an enum value of a dialect that it does not name, and errors suggest all names.
  // A pipe can be read only once, so what has been read is kept.
  std::map<std::string, absl::StatusOr<std::string>> texts;
  LoadRequest remembering = request;
  remembering.read = [&](const std::string& path) {
    if (!texts.contains(path)) texts[path] = request.read(path);
    return texts[path];
  };
  Diagnostics ignored;
  absl::StatusOr<Loaded> loaded = LoadFor(true, remembering, ignored);
  if (loaded.ok() && ignored.empty() && HasAllAskedFor(request, *loaded->program)) return loaded;
  return LoadFor(false, remembering, diagnostics);
}

absl::StatusOr<Loaded> Load(const LoadRequest& request, Diagnostics& diagnostics) {
  GRAFT_ASSIGN(Loaded loaded, LoadDespiteErrors(request, diagnostics));
  GRAFT_TRY(diagnostics.ToStatus());
  return loaded;
}

}  // namespace graft
