// A compiler with an IR of its own mirrors a program into graft, rewrites it, and reads it back. An
// instruction's id is its place in the program, through which the new ones get their source lines.
#include <iostream>
#include <map>
#include <set>

#include "graft/graft.h"

// The last instruction gives the result.
struct Instruction {
  std::string op;
  std::vector<int> operands = {};  // Earlier instructions.
  int64_t amount = 0;              // Of a Shift.
  std::set<int> lines = {};
};
using Program = std::vector<Instruction>;

constexpr char kRules[] = R"(
target toy

dialect toy {
  op Add(a, b) commutative
  op Mul(a, b) commutative
  op MulAdd(a, b, c)
  op Shift(x; amount: int)
}

rule fuse { Add(Mul(a, b), c) => MulAdd(a, b, c) }
rule merge_shifts { Shift(Shift(x, amount: m), amount: n) => Shift(x, amount: m + n) }
)";

graft::Model Mirror(const graft::RuleSet& rules, const Program& program) {
  graft::Builder builder = graft::Builder::Create(rules, "toy").value();
  std::vector<graft::Value> values;
  for (const Instruction& instruction : program) {
    const auto id = static_cast<int64_t>(values.size());
    if (instruction.op == "Argument") {
      values.push_back(builder.AddInput(std::to_string(id), {graft::DType::kI32}).value());
      continue;
    }
    graft::NodeSpec node = {.op = instruction.op, .host_id = id};
    for (const int operand : instruction.operands) node.operands.push_back(values[operand]);
    if (instruction.op == "Shift") node.params = {{"amount", instruction.amount}};
    values.push_back(builder.AddNode(node).value().result());
  }
  if (!builder.AddOutput("result", values.back()).ok()) throw std::logic_error("no result");
  return std::move(builder).Finish().value();
}

Program ReadBack(const graft::Model& model, const Program& original) {
  Program program;
  std::map<graft::Value, int> places;
  for (const graft::Value input : model.graph().inputs()) {
    places[input] = static_cast<int>(program.size());
    program.push_back(original[std::stoi(input.name())]);
  }
  for (const graft::Node node : model.graph().nodes()) {
    Instruction instruction = {node.op()};
    for (const graft::Value operand : node.operands())
      instruction.operands.push_back(places.at(operand));
    instruction.amount = node.arg("amount").As<int64_t>().value_or(0);
    for (const graft::Node origin : node.origins())
      instruction.lines.merge(std::set(original[*origin.host_id()].lines));
    places[node.result()] = static_cast<int>(program.size());
    program.push_back(instruction);
  }
  return program;
}

void Print(const Program& program) {
  for (size_t i = 0; i < program.size(); ++i) {
    std::cout << '%' << i << " = " << program[i].op;
    for (const int operand : program[i].operands) std::cout << " %" << operand;
    if (program[i].op == "Shift") std::cout << " by " << program[i].amount;
    std::cout << "  ; line";
    for (const int line : program[i].lines) std::cout << ' ' << line;
    std::cout << '\n';
  }
}

// For brevity this takes each result with value(), which throws if there is none.
int main() try {
  const Program program = {{"Argument", {}, 0, {1}}, {"Argument", {}, 0, {1}},
                           {"Shift", {0}, 1, {2}},   {"Shift", {2}, 3, {3}},
                           {"Mul", {3, 1}, 0, {4}},  {"Add", {0, 4}, 0, {5}},
                           {"Mul", {5, 5}, 0, {6}}};
  const graft::RuleSet rules = graft::RuleSet::Compile({.texts = {{"toy.graft", kRules}}}).value();
  graft::Model model = Mirror(rules, program);
  std::cout << graft::Apply(model).value().rewrites << " rewrites\n";
  Print(ReadBack(model, program));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
