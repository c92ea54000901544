// The sieves leave a search all its matches, in their order, and keep its work linear.
#include <gmock/gmock.h>

#include "engine/match/binder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

constexpr const char* kDialect = R"(target toy
dialect toy {
  op Flip(a)
  op Step(a; k: int = 0)
  op Scale(a; by: float)
  op Tag(a; words: ints)
  op Sum(a, b) commutative
  op Join(parts...)
}
)";

std::shared_ptr<const Program> ProgramOf(std::string_view rule) {
  return ProgramFrom(Cat(kDialect, "rule r { ", rule, " }"));
}

struct Searches {
  std::vector<std::vector<NodeId>> matches;
  int64_t steps = 0;
};

// Finds every match of the program's own rule, at every node.
Searches SearchAll(const Program& program, Graph& graph, Binder::Sifting sifting) {
  const Rule& rule = *std::ranges::find(program.rules, false, &Rule::built_in);
  Facts facts(graph);
  Builder builder(facts);
  Frame frame;
  Binder binder(facts, frame, &builder);
  binder.set_sifting(sifting);
  Searches searches;
  for (const NodeId node : graph.Nodes()) {
    const Transaction attempt(graph);
    facts.budget().Renew();
    builder.Start(Graph::kMain, 0);
    binder.Search(rule, node, 1, [&] {
      std::vector<NodeId>& nodes = searches.matches.emplace_back();
      for (const Matched& match : binder.matched()) nodes.push_back(match.node);
      return false;
    });
    searches.steps += facts.budget().steps_spent();
  }
  return searches;
}

// A line of Steps, now and then with another node in it or beside it.
std::string RandomLine(std::mt19937& random, int length) {
  std::string text = "target toy\ngraph (v0: f32[2]) {\n";
  std::string outputs = Cat('v', length);
  for (int i = 0; i < length; ++i) {
    const uint32_t kind = random() % 24;
    const uint32_t number = random() % (i + 1);
    Append(text, 'v', i + 1, " = ",
           kind == 0   ? Cat("Flip(v", i, ')')
           : kind == 1 ? Cat("Sum(v", i, ", v", number, ')')
                       : Cat("Step(v", i, ", k: ", (number + i) % 30, ')'),
           '\n');
    if (kind == 2) Append(outputs, ", v", i);
  }
  return Cat(text, "return ", outputs, "\n}\n");
}

// Many users of one value, whose parameters often agree.
std::string RandomFan(std::mt19937& random, int width) {
  std::string text = "target toy\ngraph (x: f32[2], y: f32[2]) {\n";
  std::vector<std::string> names;
  for (int i = 0; i < width; ++i) {
    const int number = static_cast<int>(random() % 12) - 2;
    const std::string users[] = {Cat("Step(x, k: ", number, ')'),
                                 Cat("Flip(Step(x, k: ", number, "))"),
                                 Cat("Scale(x, by: ", number, ".0)"),
                                 Cat("Scale(x, by: 0.", number + 2, ')'),
                                 Cat("Tag(x, words: [", number, ", 1])"),
                                 Cat("Sum(x, f32[](", number, "))"),
                                 "Sum(y, x)"};
    Append(text, names.emplace_back(Cat('v', i)), " = ", users[random() % std::size(users)], '\n');
  }
  return Cat(text, "z = Join(", Join(names), ") return z }");
}

void ExpectSameMatches(std::string_view rule, std::string (*make)(std::mt19937&, int), int size) {
  const auto program = ProgramOf(rule);
  size_t matches = 0;
  for (int seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    Graph graph = GraphFrom(make(random, size), program);
    const Searches plain = SearchAll(*program, graph, Binder::Sifting::kNone);
    EXPECT_EQ(SearchAll(*program, graph, Binder::Sifting::kExact).matches, plain.matches)
        << rule << ", seed " << seed;
    matches += plain.matches.size();
  }
  EXPECT_GT(matches, 0) << rule;
}

TEST(Sieves, LeaveAChainAllItsMatches) {
  for (const char* rule : {
           "Step+(Flip(x), k: _) => x",
           "shared Step+(Flip(x), k: _) => x",
           "Step+(Step(x, k: low), k: _) where low == 7 => x",
           "Step(Step*(Step(x, k: low), k: _), k: top) where low == top => x",
           "Step(Step*(Step(x, k: low), k: _), k: top) where top > 20 and low % 5 == top % 3 => x",
           "Step(Step*(Step(x, k: same), k: _), k: same) where same > 3 => x",
           "Step(Step+(Step(x, k: b), k: _), k: a) let gap = a - b where gap == 1 => x",
           "top @ Step(Step+(Step(x, k: low), k: _), k: _) where top.k == low + 1 => x",
           "Step+(Step(x, k: low), k: ks) where low < 9 and len(ks) > 5 => x",
           "Step+(x, k: ks) where all([k != 7 for k in ks]) => x",
           "Step+(x, k: ks) where all([k != ks[0] + 1 for k in ks]) => x",
           "Step+(x, k: ks) let last = ks[0] where all([k <= last + 9 for k in ks]) => x",
           "Step+(x, k: ks) where all(ks > 2) and not any([k == 9 for k in ks]) => x",
           "Step+(x, k: ks) where any(ks > 28) => x",
           "Step(Step+(x, k: ks), k: top) where len(ks) == top => x",
           "Step+(Step(x, k: low), k: ks) where low >= len(ks) and 3 < len(ks) => x",
           "Step+(x, k: _) where x is Flip(_) => x",
           "Step(Step+(x, k: _), k: top) where x is Step(_, k: top) => x",
           "Step+(x, k: _) let twin = Flip(x) where twin is Flip(Flip(_)) => twin",
           "Sum(shared Step+(x, k: _), x) where not (x is Flip(_)) => x",
           "Sum(shared Step+(x, k: _), y) where x == y => x",
           "Sum(shared Step+(x, k: _), shared x @ Step(_, k: _)) where x.k > 2 => x",
           "Sum(Step+(x, k: _), Step+(x, k: _)) => x",
           "Sum(shared Step+(x, k: _), y) also Step+(y, k: _) => x",
       })
    ExpectSameMatches(rule, RandomLine, 200);
}

TEST(Sieves, LeaveAFurtherRootAllItsMatches) {
  for (const char* rule : {
           "a @ Step(x, k: p) also b @ Step(x, k: p) a => b",
           "a @ Step(x, k: p) also b @ Scale(x, by: p) a => b",
           "a @ Step(x, k: p) also b @ Step(x, k: q) where q == p - 1 a => b",
           "a @ Step(x, k: p) also b @ Step(x, k: q) where p - q == 1 and q > 2 a => b",
           "a @ Step(x, k: p) also b @ Step(x, k: q) where 3 - (q - p) == q + q a => b",
           "a @ Step(x, k: p) also b @ Step(x, k: q) where q == p or q == 0 a => b",
           "a @ Step(x, k: p) also b @ Step(x, k: q) where q == p + 1 or p - q == 3 a => b",
           "a @ Step(x, k: p) also b @ Step(x, k: q) where 6 / q == p or q == 6 / p a => b",
           "a @ Step(x, k: p) also b @ Scale(x, by: q) where q - p == 1 or q == p a => b",
           "a @ Step(x, k: p) also b @ Step(x, k: q) let twice = 2 * q where twice == p a => b",
           "a @ Step(x, k: p) also b @ Scale(x, by: q) where q - p == 1 a => b",
           "a @ Step(x, k: p) also b @ Scale(x, by: q) where q == [0.1, 2][p % 2] a => b",
           "a @ Step(x, k: p) also b @ Tag(x, words: w) where w == [p, 1] a => b",
           "a @ Step(x, k: p) also b @ Tag(x, words: [q, r]) where q + r == p + rank(x) a => b",
           "a @ Step(x, k: p) also b @ Flip(shared n @ Step(x, k: _)) where n.k == p + 2 a => b",
           "a @ Step(x, k: p) also b @ Sum(x, const c) where sum(c) == p a => b",
           "a @ Sum(x, c) also b @ Sum(x, c) a => b",
           "a @ Sum(x, c) also b @ Sum(x, d) where c == d a => b",
           "a @ Sum(x, c) also b @ Sum(x, const c) where c == c a => b",
           "a @ Sum(x, const c) also b @ Step(x, k: c) a => b",
       })
    ExpectSameMatches(rule, RandomFan, 160);
}

TEST(Sieves, LeaveAFurtherRootAllItsMatchesUnderInequalities) {
  for (const char* further : {
           "Step(x, k: q) where q > p",
           "Step(x, k: q) where q <= p - 9",
           "Step(x, k: q) where p + 8 < q",
           "Step(x, k: q) where p >= q and q + 2 > p",
           "Step(x, k: q) where p - q > 8",
           "Step(x, k: q) where 3 - (q - p) <= q + q and -q > p - 6",
           "Step(x, k: q) where q % 3 > p % 4 and q < p",
           "Step(x, k: q) where q % 2 == p % 2 and q < p - 6",
           "Step(x, k: q) where q + 9007199254740992 > p + 9007199254741000",
           "Step(x, k: q) where 6 / q > p + 4",
           "Scale(x, by: q) where q > p + 7.5",
           "Scale(x, by: q) where q < p and p / 10 < q and q <= 0.5",
           "Scale(x, by: q) where q - p > 8",
           "Tag(x, words: [q, r]) where q + r > p + 9",
           "Sum(x, const c) where sum(c) >= p + 9",
       })
    ExpectSameMatches(Cat("a @ Step(x, k: p) also b @ ", further, " a => b"), RandomFan, 500);
}

std::string Line(int length) {
  std::string text = "target toy\ngraph (v0: f32[2]) {\n";
  for (int i = 0; i < length; ++i) Append(text, 'v', i + 1, " = Step(v", i, ", k: 1)\n");
  return Cat(text, "return v", length, "\n}\n");
}

// Every third Step has a second use.
std::string TappedLine(int length) {
  std::string text = Line(length);
  for (int i = 1; i < length; i += 3) text.insert(text.rfind("\n}"), Cat(", v", i));
  return text;
}

// Each Step has a Scale by the next number, the last Step the first Scale.
std::string Pairs(int count) {
  std::string text = "target toy\ngraph (x: f32[2]) {\n";
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i)
    Append(text, names.emplace_back(Cat('a', i)), " = Step(x, k: ", i, ")\n");
  for (int i = 0; i < count; ++i)
    Append(text, names.emplace_back(Cat('b', i)), " = Scale(x, by: ", count - i, ".0)\n");
  return Cat(text, "z = Join(", Join(names), ") return z }");
}

TEST(Sieves, KeepTheStepsLinear) {
  const std::pair<const char*, std::string (*)(int)> cases[] = {
      {"Step+(x, k: _) where rank(x) == 7 => x", Line},
      {"Step+(x, k: ks) let r = rank(x) where len(ks) > 0 and r == 7 => x", Line},
      {"Step+(x, k: ks) where all([k > 1 for k in ks]) => x", Line},
      {"Step+(x, k: ks) where len(ks) == 3 and ks[0] == 2 => x", Line},
      {"Step(Step+(x, k: _), k: _) => x", TappedLine},
      {"Step(Step+(x, k: _), k: top) where top == 2 => x", Line},
      {"top @ Step(Step+(Step(x, k: low), k: _), k: _) where top.k != low => x", Line},
      {"a @ Step(x, k: p) also b @ Scale(x, by: q) where q == p + 1 a => b", Pairs},
      {"a @ Step(x, k: p) also b @ Scale(x, by: p) a => b", Pairs},
      {"a @ Step(x, k: p) also b @ Step(x, k: q) where q - p == 1 a => b", Pairs},
      {"a @ Step(x, k: p) also b @ Step(x, k: q) where q > p + 5000 a => b", Pairs},
      {"a @ Step(x, k: p) also b @ Step(x, k: q) where q == p + 1 or p == q + 1 a => b", Pairs},
      {"a @ Step(x, k: p) also b @ Step(x, k: q) where p < q and q - p <= 2 a => b", Pairs},
      {"a @ Step(x, k: p) also b @ Scale(x, by: q) where q >= p and 2 * q < 2 * p + 3 a => b",
       Pairs},
  };
  for (const auto& [rule, make] : cases) {
    const auto program = ProgramOf(rule);
    Graph small = GraphFrom(make(200), program);
    Graph large = GraphFrom(make(2000), program);
    EXPECT_LT(SearchAll(*program, large, Binder::Sifting::kExact).steps,
              12 * SearchAll(*program, small, Binder::Sifting::kExact).steps)
        << rule;
  }
}

// So many rewrites make the index go stale, and the Scales that they build are not in it.
TEST(Sieves, MissNothingInTheEndThoughTheyWentStale) {
  constexpr int kCount = 600;
  const auto program = ProgramOf(
      "a @ Step(x, k: p) also b @ Scale(x, by: q) where q == p a => Flip(b) }"
      "rule first { Tag(x, words: [w]) => Scale(x, by: w)");
  std::string text = "target toy\ngraph (x: f32[2]) {\n";
  std::vector<std::string> names;
  const auto add = [&](const std::string& node) {
    Append(text, names.emplace_back(Cat('v', names.size())), " = ", node, '\n');
  };
  for (int i = 0; i < kCount; ++i) add(Cat("Scale(x, by: ", i, ".0)"));
  for (int i = 0; i < kCount; ++i) add(Cat("Step(x, k: ", i, ')'));
  for (int i = 0; i < kCount; ++i) add(Cat("Tag(x, words: [", kCount + i, "])"));
  for (int i = 0; i < kCount; ++i) add(Cat("Step(x, k: ", kCount + i, ')'));
  Graph graph = GraphFrom(Cat(text, "z = Join(", Join(names), ") return z }"), program);
  EXPECT_EQ(Must(RewriteWith(*program, graph, {.verify = false})).rewrites, 3 * kCount);
}

}  // namespace
}  // namespace graft::testing
