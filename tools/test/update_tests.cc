#include "tools/test/update_tests.h"

#include <map>
#include <ranges>

#include "driver/rules.h"
#include "dsl/graph/graph_printer.h"
#include "dsl/sema/library.h"
#include "dsl/syntax/tokens.h"
#include "engine/analysis/structure.h"
#include "engine/ir/order.h"
#include "tools/test/run_test.h"

namespace graft {
namespace {

// Loads the file as if it held `text`.
absl::StatusOr<Loaded> LoadAs(const std::string& path, const std::string& text,
                              const std::shared_ptr<const Registry>& registry) {
  LoadRequest request = StandardRequest({path});
  request.registry = registry;
  request.tests = LoadRequest::Tests::kOwn;
  request.read = [&, read = request.read](const std::string& name) {
    return name == path ? absl::StatusOr<std::string>(text) : read(name);
  };
  Diagnostics diagnostics;
  return Load(request, diagnostics);
}

// The tests of the block whose name starts at `offset`: one for each target.
std::vector<const TestCase*> TestsAt(const Loaded& loaded, uint32_t offset) {
  std::vector<const TestCase*> tests;
  const auto start = [](const TestCase& test) { return test.span.begin; };
  for (const TestCase& test : std::ranges::equal_range(loaded.tests, offset, {}, start))
    tests.push_back(&test);
  return tests;
}

bool AllPass(const std::vector<const TestCase*>& tests, TestRunner& runner) {
  return std::ranges::all_of(tests,
                             [&](const TestCase* test) { return runner.Run(*test).passed(); });
}

// What follows `expect`, or nothing if the rules never stop.
std::optional<std::string> Expectation(const TestCase& test, const std::string& indent) {
  Graph original = test.graph();
  Graph graph = test.graph();
  if (!Rewrite(graph, PlanOf(test)).ok()) return std::nullopt;
  if (!StructuralDifference(graph, original)) return "unchanged";

  // An expectation sees the named constants of its test's graph, whose ids both copies share.
  const auto is_predefined = [&](ValueId value, std::string_view name) {
    return value.index < original.value_limit() && original.name(value) == name &&
           original.value(value).region == Graph::kMain;
  };
  // What a test does not compare is not worth reading.
  Region& main = graph.mutable_region(Graph::kMain);
  main.properties.clear();
  for (uint32_t i = 0; i < main.ports.size(); ++i)
    main.ports[i].type = graph.declared_type(graph.operand(main.exit, i));
  for (const NodeId node : OrderedNodes(graph, Graph::kMain)) graph.SetName(node, "");
  return GraphPrinter(graph, {.is_predefined = is_predefined}).BodyText(Graph::kMain, indent);
}

// Where a test's expectation stands in its file, from the word `expect` on.
struct ExpectationPlace {
  size_t begin = 0;
  size_t end = 0;
  std::string indent;    // Of its first line.
  std::string comments;  // Those within it, to stand above what replaces it.
};

ExpectationPlace FindExpectation(const Syntax& test, const std::vector<Token>& tokens) {
  const std::string_view text = test.span.file->text;
  const auto offset = [&](const Token& token) -> size_t { return token.text.data() - text.data(); };
  const auto expect =
      std::ranges::lower_bound(tokens, test.Find(Tag::kGraph)->span.end, {}, offset);
  const auto closer = std::ranges::lower_bound(tokens, test.span.end - 1, {}, offset);
  const size_t line = text.rfind('\n', offset(*expect)) + 1;
  ExpectationPlace place = {
      offset(*expect), offset(closer[-1]) + closer[-1].text.size(),
      std::string(text.substr(line, text.find_first_not_of(" \t", line) - line))};
  for (const Token& token : std::ranges::subrange(expect + 1, closer)) {
    for (const Written& comment : token.comments)
      Append(place.comments, comment.text, '\n', place.indent);
  }
  return place;
}

std::string WithLineEndsOf(std::string_view file, std::string_view text) {
  const size_t first = file.find('\n');
  const bool crlf = first != std::string_view::npos && first > 0 && file[first - 1] == '\r';
  std::string out;
  for (const char c : text) Append(out, crlf && c == '\n' ? "\r" : "", c);
  return out;
}

}  // namespace

absl::StatusOr<UpdatedTests> UpdateTests(const std::string& path,
                                         const std::shared_ptr<const Registry>& registry) {
  GRAFT_ASSIGN(const std::string original, StandardRequest({}).read(path));
  GRAFT_ASSIGN(const Loaded loaded, LoadAs(path, original, registry));
  // The file comes last, after those that it imports.
  const Unit& unit = loaded.program->parsed->units.back();
  const SourceFile& file = *unit.file;
  const size_t bom = original.size() - file.text.size();
  const std::vector<Token> tokens = TokensOf(*unit.tree);

  // From the last, so that the places of the others hold.
  UpdatedTests updated = {original};
  TestRunner runner;
  for (const Syntax& item : std::views::reverse(unit.items())) {
    if (item.tag != Tag::kTest) continue;
    const std::vector<const TestCase*> tests = TestsAt(loaded, item[0].span.begin);
    if (AllPass(tests, runner)) continue;
    const ExpectationPlace place = FindExpectation(item, tokens);
    // One target's result may be spelt in a way that another cannot read.
    for (const TestCase* test : tests) {
      const std::optional<std::string> expectation = Expectation(*test, place.indent);
      if (!expectation) break;
      std::string text = updated.text;
      text.replace(bom + place.begin, place.end - place.begin,
                   WithLineEndsOf(file.text, Cat(place.comments, "expect ", *expectation)));
      const absl::StatusOr<Loaded> again = LoadAs(path, text, registry);
      TestRunner anew;
      if (!again.ok() || !AllPass(TestsAt(*again, item[0].span.begin), anew)) continue;
      updated.text = std::move(text);
      updated.names.insert(updated.names.begin(), test->name);
      break;
    }
  }
  return updated;
}

}  // namespace graft
