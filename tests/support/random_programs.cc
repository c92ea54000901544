#include "tests/support/random_programs.h"

#include "engine/base/text.h"

namespace graft::testing {
namespace {

constexpr const char* kDialect = R"(target toy
dialect toy {
  op Flip(a) identity
  op Step(a; k: int = 0)
  op Sum(a, b) commutative associative
  op Diff(a, b, c?)
  op Join(parts...; tag: ints = [1])
  op Fork(a) -> (left, right)
}
)";

}  // namespace

// The pieces are drawn one statement at a time: the order of a call's arguments is the compiler's.
std::string RandomPrograms::Node(int depth, bool binds_x) {
  const int form = Below(12);
  const std::string first = Operand(depth - 1, binds_x);
  const std::string second = Operand(depth - 1, false);
  const std::string k = Pick({"", ", k: 0", ", k: 1", ", k: 2", ", k: _", ", k: 1 | 2", ", .."});
  switch (form) {
    case 0:
      return Cat("Flip(", first, ')');
    case 1:
      return Cat("Step(", first, k, ')');
    case 2:
      return Cat("Sum(", first, ", ", second, ')');
    case 3:
      return Cat("Sum{", second, ", ", first, ", _}");
    case 4:
      return Cat("Diff(", second, ", ", first, Pick({"", ", _?", ", const _?", ", none", ", .."}),
                 ')');
    case 5:
      return Cat("Join(", first, Pick({"", ", _...", ", Flip(_)...", ", _, .."}),
                 k.size() % 2 == 0 ? ", tag: [2])" : ")");
    case 6:
      return Cat("Join(_..., ", first, ", _..., tag: _)");
    case 7:
      return Cat("Fork(", first, ")[", Below(2), ']');
    case 8:
      return Cat("Step+(", first, k, ')');
    case 9:
      return Cat("(Flip | Step)(", first, ')');
    case 10:
      return Cat("(Flip(", first, ") | Sum(", first, ", ..))");
    default:
      return Cat("_(", first, ", ..)");
  }
}

std::string RandomPrograms::Operand(int depth, bool binds_x) {
  if (depth <= 0 || Below(3) == 0) return binds_x ? "x" : Pick({"_", "_", "_", "const _", "1"});
  const std::string form = Pick({"", "", "shared ", "shared ", "Flip?", "Flip*", "shared Step*"});
  if (form.empty() || form == "shared ") return form + Node(depth, binds_x);
  return Cat(form, '(', Operand(depth - 1, binds_x), ')');
}

std::string RandomPrograms::Rules(int count, const std::string& tail) {
  std::string text = kDialect;
  for (int i = 0; i < count; ++i)
    Append(text, "rule r", i, " { ", Node(2 + Below(2), true), ' ', tail, " }\n");
  return text;
}

std::string RandomPrograms::Graph(int nodes) {
  std::vector<std::string> values = {"a", "b"};
  // Mostly a recent value, so that the graph is deep.
  const auto operand = [&]() -> std::string {
    if (Below(8) == 0) return Cat("f32[](", Below(2), ')');
    const int reach = Below(4) == 0 ? values.size() : std::min<int>(values.size(), 2);
    return values[values.size() - 1 - Below(reach)];
  };
  std::string text = "target toy\ngraph (a: f32[2], b: f32[2]) {\n";
  for (int i = 0; i < nodes; ++i) {
    const int kind = Below(6);
    constexpr int kOperands[] = {1, 1, 2, 2, 1, 1};
    constexpr const char* kNames[] = {"Flip", "Step", "Sum", "Diff", "Join", "Fork"};
    std::vector<std::string> args(kOperands[kind] + (kind == 3   ? Below(2)
                                                     : kind == 4 ? Below(3)
                                                                 : 0));
    for (std::string& arg : args) arg = operand();
    if (kind == 1 && Below(3) > 0) args.push_back(Cat("k: ", Below(3)));
    if (kind == 4 && Below(2) > 0) args.push_back(Cat("tag: [", 1 + Below(2), ']'));
    Append(text, values.emplace_back(Cat('v', i)));
    if (kind == 5) Append(text, ", ", values.emplace_back(Cat('w', i)));
    Append(text, " = ", kNames[kind], '(', Join(args), ")\n");
  }
  return Cat(text, "return ", values.back(), ", ", values[values.size() / 2], "\n}\n");
}

}  // namespace graft::testing
