// Graphs on which a careless engine is quadratic. Each is read from its format's file, rewritten
// and written, at one size and at ten times that; `per_item` should stay about the same.
#include <unistd.h>

#include <filesystem>
#include <functional>

#include <benchmark/benchmark.h>

#include "bench/support.h"
#include "driver/model.h"
#include "engine/run/rewriter.h"

namespace graft::bench {
namespace {

using Line = std::function<std::string(int)>;

std::string Repeated(int count, const Line& line, std::string_view between = "\n") {
  std::string text;
  for (int i = 0; i < count; ++i) Append(text, i == 0 ? "" : between, line(i));
  return text;
}

std::string Values(int count) {
  return Repeated(count, [](int i) { return Cat('v', i + 1); }, ", ");
}

// `step` gives the next value from `v`, the one before.
std::string Chain(int count, const std::function<std::string(const std::string& v, int i)>& step) {
  return Cat(Repeated(count, [&](int i) { return Cat('v', i + 1, " = ", step(Cat('v', i), i)); }),
             "\nreturn v", count);
}

// `user` gives each of the values that are joined.
std::string Fan(int count, const Line& user) {
  return Cat(Repeated(count, [&](int i) { return Cat('v', i + 1, " = ", user(i)); }),
             "\ny = Concat(", Values(count), ", axis: 0)\nreturn y");
}

std::string LeakyUsers(int n) {
  return Fan(n, [](int i) { return Cat("LeakyRelu(v0, alpha: ", i + 2, ".0)"); });
}
std::string EqualUsers(int n) {
  return Fan(n, [](int /*i*/) { return "Tanh(v0)"; });
}
std::string Transposes(int n) {
  return Chain(n, [](auto& v, int /*i*/) { return Cat("Transpose(", v, ", perm: [1, 2, 0])"); });
}
std::string EqualConstants(int n) {
  return Chain(n, [](auto& v, int /*i*/) { return Cat("Tanh(Add(", v, ", f32[4](1, 2, 3, 4)))"); });
}
std::string Subgraphs(int n) {
  return Chain(n, [](auto& v, int i) {
    return Cat("If(flag, then_branch: graph () { t", i, " = Relu(Relu(", v, ")) return t", i,
               " }, else_branch: graph () { e", i, " = Neg(", v, ") return e", i, " })");
  });
}
std::string Sigmoids(int n) {
  return Chain(n, [](auto& v, int /*i*/) { return Cat("Sigmoid(", v, ')'); });
}
std::string Products(int n) {
  return Chain(n, [](auto& v, int /*i*/) { return Cat("Mul(", v, ", v0)"); });
}
std::string Sums(int n) {
  return Chain(n, [](auto& v, int i) { return Cat("Tanh(Add(", v, ", f32[4](random ", i, ")))"); });
}
std::string SumsForTf(int n) {
  return Chain(n,
               [](auto& v, int i) { return Cat("Tanh(AddV2(", v, ", f32[4](random ", i, ")))"); });
}
std::string SinkingTransposes(int n) {
  return Chain(n, [n](auto& v, int i) {
    return i == 0 || i == n - 1 ? Cat("Transpose(", v, ", perm: [0, 2, 1])") : Cat("Tanh(", v, ')');
  });
}

std::string Elu(int i) { return Cat("Elu(v0, alpha: ", i + 2, ".0)"); }
std::string Slices(int n) {
  return Fan(n,
             [](int i) { return Cat("Slice(v0, starts: [0], ends: [", i + 1, "], axes: [0])"); });
}
std::string SlicesOfASlice(int n) {
  return "half = Slice(Tile(v0, repeats: [100000, 1, 1]), starts: [0], ends: [2], axes: [1])\n" +
         Fan(n, [](int i) {
           return Cat("Slice(half, starts: [", i, "], ends: [", i + 1, "], axes: [0])");
         });
}
std::string Appends(int n) {
  const auto append = [](int i) {
    return Cat('s', i + 1, " = SequenceInsert(s", i, ", ", Elu(i), ')');
  };
  return Cat("s0 = SequenceEmpty()\n", Repeated(n, append), "\ny = ConcatFromSequence(s", n,
             ", axis: 0) return y");
}
std::string SequenceReads(int n) {
  return Cat("s = SequenceConstruct(", Repeated(n, Elu, ", "), ")\n",
             Fan(n, [](int i) { return Cat("SequenceAt(s, i64[](", i, "))"); }));
}
std::string Gathers(int n) {
  return "rows = Tile(v0, repeats: [100000, 1, 1])\n" +
         Fan(n, [](int i) { return Cat("Gather(rows, i64[1](", 2 * i, "))"); });
}
std::string NestedConcats(int n) {
  return Chain(n, [](auto& v, int i) { return Cat("Concat(", v, ", ", Elu(i), ", axis: 0)"); });
}
std::string TappedChain(int n) {
  const auto link = [](int i) {
    return Cat('t', i + 1, " = Tanh(t", i, ") v", i + 1, " = Transpose(t", i + 1,
               ", perm: [0, 2, 1])");
  };
  return Cat("t0 = Sin(v0)\n", Repeated(n, link), "\nreturn ", Values(n));
}
std::string FedChain(int n) {
  return Chain(n, [](auto& v, int i) {
    return Cat("Add(", v, ", Transpose(", Elu(i), ", perm: [0, 2, 1]))");
  });
}
std::string SharedWeight(int n) {
  return "w = f32[4, 256](random)\n" +
         Fan(n, [](int i) { return Cat("Mul(MatMul(", Elu(i), ", w), 0.5)"); });
}
std::string SharedFactor(int n) {
  return "scaled = Mul(v0, 0.5)\n" +
         Fan(n, [](int i) { return Cat("MatMul(scaled, f32[4, 1](", i + 1, "))"); });
}
std::string TransposedParts(int n) {
  const std::string parts = Repeated(n, [](int i) { return Cat('p', i); }, ", ");
  return Cat(parts, " = Split(Tile(v0, repeats: [", n, ", 1, 1]), axis: 0, split: [",
             Repeated(
                 n, [](int /*i*/) { return "4"; }, ", "),
             "])\n",
             Fan(n, [](int i) { return Cat("Tanh(Transpose(p", i, ", perm: [0, 2, 1]))"); }));
}

struct Case {
  const char* name;
  int size;  // The larger one.
  std::string (*body)(int size);
  const char* rule = nullptr;  // Otherwise the default pipeline runs.
  const char* target = "onnx";
  FormatId format = FormatId::kOnnx;
};

constexpr Case kCases[] = {
    {"users_of_one_value", 100'000, LeakyUsers},
    {"equal_users", 100'000, EqualUsers},
    {"concat", 10'000,
     [](int n) { return Fan(n, [](int /*i*/) { return "Concat(v0, v0, axis: 0)"; }); }},
    {"concat_of_transposes", 10'000,
     [](int n) {
       return Fan(n, [](int i) {
         return Cat("Transpose(Elu(v0, alpha: ", i + 2, ".0), perm: [0, 2, 1])");
       });
     }},
    {"transposes", 100'000, Transposes},
    {"sinking_transpose", 100'000, SinkingTransposes},
    {"equal_constants", 100'000, EqualConstants},
    {"subgraphs", 10'000, Subgraphs},
    {"near_also", 100'000, LeakyUsers, "a @ LeakyRelu(x, ..) also b @ Relu(x) a => b"},
    {"near_also_of_peers", 100'000, LeakyUsers,
     "a @ LeakyRelu(x, alpha: k) also b @ LeakyRelu(x, alpha: 0.5) a => b"},
    {"also_tied_by_equality", 100'000, LeakyUsers,
     "a @ LeakyRelu(x, alpha: p) also b @ LeakyRelu(x, alpha: q) where q == 10 * p b => Neg(a)"},
    {"also_tied_by_inequalities", 100'000, LeakyUsers,
     "a @ LeakyRelu(x, alpha: p) also b @ LeakyRelu(x, alpha: q) where q > 10 * p and "
     "q < 10 * p + 2 b => Neg(a)"},
    {"merging_also", 100'000, EqualUsers, "a @ Tanh(x) also b @ Tanh(x) a => b"},
    {"near_chain", 100'000, Sigmoids, "Sigmoid(Sigmoid*(Relu(x))) => x"},
    {"near_chain_condition", 100'000, Sigmoids, "Sigmoid(Sigmoid*(x)) where rank(x) == 9 => x"},
    {"near_chain_both_ends", 100'000, Sigmoids,
     "top @ Sigmoid(Sigmoid+(x)) where shape(top) != shape(x) => x"},
    {"near_group", 100'000, Products, "Mul{Relu(x), Tanh(x), y, z} => x"},
    {"onnx_file", 100'000, Sums},
    {"tflite_file", 100'000, Sums, nullptr, "tfl", FormatId::kTflite},
    {"graphdef_file", 100'000, SumsForTf, nullptr, "tf", FormatId::kGraphDef},
    {"slices", 30'000, Slices},
    {"slices_of_a_slice", 30'000, SlicesOfASlice},
    {"appends", 30'000, Appends},
    {"sequence_reads", 30'000, SequenceReads},
    {"gathers", 30'000, Gathers},
    {"nested_concats", 30'000, NestedConcats},
    {"tapped_chain", 30'000, TappedChain},
    {"fed_chain", 30'000, FedChain},
    {"shared_weight", 30'000, SharedWeight},
    {"shared_factor", 30'000, SharedFactor},
    {"transposed_parts", 30'000, TransposedParts},
    {"question_about_users", 30'000, LeakyUsers,
     "LeakyRelu(x, ..) where not any([u is Relu(_) for u in users(x)]) => Tanh(x)"},
    {"first_user", 30'000, LeakyUsers,
     "LeakyRelu(x, ..) where users(x)[0] is LeakyRelu(..) => Tanh(x)"},
    {"splice", 30'000, LeakyUsers,
     "Concat(a..., LeakyRelu(x, ..), b..., axis: k) => Concat(a..., x, b..., axis: k)"},
};

void Scaling(benchmark::State& state, const Case& test) {
  const std::string target = Cat("target ", test.target, '\n');
  const auto program = ProgramFrom(test.rule ? Cat(target, "rule r { ", test.rule, " }") : "");
  const std::string path = std::filesystem::temp_directory_path() / Cat("graft-bench-", getpid());
  Graph graph = GraphFrom(
      Cat(target, "graph (v0: f32[4, 4, 4], flag: bool[]) {\n", test.body(state.range(0)), "\n}"),
      program);
  Must(WriteModel(graph, test.format, path));
  const Plan plan = PlanFor(*program, graph.dialect());
  while (state.KeepRunning()) {
    LoadedModel model = Must(ReadModel(path, program));
    state.counters["rewrites"] = static_cast<double>(Must(Rewrite(model.graph, plan)).rewrites);
    Must(WriteModel(model.graph, test.format, path));
  }
  std::filesystem::remove(path);
  state.counters["per_item"] = {static_cast<double>(state.range(0)),
                                benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const bool kRegistered = std::ranges::all_of(kCases, [](const Case& test) {
  return benchmark::RegisterBenchmark(Cat("Scaling/", test.name).c_str(), Scaling, test)
      ->Arg(test.size / 10)
      ->Arg(test.size)
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
});

}  // namespace
}  // namespace graft::bench
