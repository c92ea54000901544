#include "tools/test/update_tests.h"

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

// Loads the file as if it held `text`. Errors in that only go to `diagnostics`.
absl::StatusOr<Loaded> LoadAs(const std::string& path, const std::string& text,
                              const std::shared_ptr<const Registry>& registry,
                              Diagnostics& diagnostics) {
  LoadRequest request = StandardRequest({path});
  request.registry = registry;
  request.tests = LoadRequest::Tests::kOwn;
  request.read = [&, read = request.read](const std::string& name) {
    return name == path ? absl::StatusOr<std::string>(text) : read(name);
  };
  return LoadDespiteErrors(request, diagnostics);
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
std::optional<std::string> Expectation(const TestCase& test, const std::string& indent,
                                       TestRunner& runner) {
  Graph original = test.graph();
  Graph graph = test.graph();
  if (!Rewrite(graph, *runner.PlanFor(test)).ok()) return std::nullopt;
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

// A test block that fails.
struct Failing {
  std::vector<const TestCase*> tests;  // One for each target.
  ExpectationPlace place;
  std::optional<std::string> proposal;  // What is to stand in that place.
  bool is_settled = false;
  uint32_t moved_to = 0;  // Where its name starts once the proposals are in.
};

std::string WithProposals(std::string_view text, std::span<Failing> blocks) {
  std::string out;
  size_t copied = 0;
  for (Failing& block : blocks) {
    if (!block.proposal) continue;
    block.moved_to = out.size() + block.tests[0]->span.begin - copied;
    Append(out, text.substr(copied, block.place.begin - copied), *block.proposal);
    copied = block.place.end;
  }
  return Cat(out, text.substr(copied));
}

// Proposes for each block what one of its targets gives. Returns whether any block has that target.
bool Propose(std::string_view text, size_t target, std::span<Failing> blocks, TestRunner& runner) {
  bool has_proposed = false;
  for (Failing& block : blocks) {
    block.is_settled |= target >= block.tests.size();
    if (block.is_settled) continue;
    const std::optional<std::string> expectation =
        Expectation(*block.tests[target], block.place.indent, runner);
    block.is_settled = !expectation;
    if (!expectation) continue;
    block.proposal = WithLineEndsOf(text, Cat(block.place.comments, "expect ", *expectation));
    has_proposed = true;
  }
  return has_proposed;
}

}  // namespace

absl::StatusOr<UpdatedTests> UpdateTests(const std::string& path,
                                         const std::shared_ptr<const Registry>& registry) {
  GRAFT_ASSIGN(const std::string original, StandardRequest({}).read(path));
  Diagnostics diagnostics;
  GRAFT_ASSIGN(const Loaded loaded, LoadAs(path, original, registry, diagnostics));
  GRAFT_TRY(diagnostics.ToStatus());
  // The file comes last, after those that it imports.
  const Unit& unit = loaded.program->parsed->units.back();
  const SourceFile& file = *unit.file;
  const std::vector<Token> tokens = TokensOf(*unit.tree);

  std::vector<Failing> blocks;
  TestRunner runner;
  for (const Syntax& item : unit.items()) {
    if (item.tag != Tag::kTest) continue;
    std::vector<const TestCase*> tests = TestsAt(loaded, item[0].span.begin);
    if (!AllPass(tests, runner))
      blocks.push_back({std::move(tests), FindExpectation(item, tokens)});
  }

  // One target's result may be spelt in a way that another cannot read. So each has a turn, in
  // which the file is loaded once with all the proposals.
  for (size_t target = 0; Propose(file.text, target, blocks, runner); ++target) {
    Diagnostics of_proposals;
    GRAFT_ASSIGN(const Loaded again,
                 LoadAs(path, WithProposals(file.text, blocks), registry, of_proposals));
    TestRunner anew;
    for (Failing& block : blocks) {
      if (block.is_settled) continue;
      const std::vector<const TestCase*> tests = TestsAt(again, block.moved_to);
      block.is_settled = tests.size() == block.tests.size() && AllPass(tests, anew);
      if (!block.is_settled) block.proposal.reset();
    }
  }
  const size_t bom = original.size() - file.text.size();
  UpdatedTests updated = {original.substr(0, bom) + WithProposals(file.text, blocks)};
  for (const Failing& block : blocks) {
    if (block.proposal) updated.names.push_back(block.tests[0]->name);
  }
  return updated;
}

}  // namespace graft
