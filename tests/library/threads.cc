// Eight threads share one rule set, each with its own models, and must get what one thread gets.
// scripts/check-embedding runs this under ThreadSanitizer.
#include <future>
#include <iostream>
#include <latch>

#include "graft/graft.h"

namespace {

constexpr int kThreads = 8;

constexpr char kRules[] = R"(
target onnx
extern fn is_small(v: value) -> bool
dialect acme (domain: "acme") {
  op Twice(x: F32) -> F32
  op FastRelu(x: F32) -> F32 { means onnx.Relu(x) }
}
rule use_fast_relu { Relu(x) where is_small(x) => acme.FastRelu(x) }
)";

constexpr char kModel[] = R"(
target onnx
graph (x: f32[batch, 3, 8, 8]) opset 17 {
  c = Conv(x, acme.Twice(f32[4, 3, 1, 1](random)))
  n = BatchNormalization(c, f32[4](random), f32[4](random), f32[4](random), f32[4](2))
  t = Transpose(Relu(Transpose(n, perm: [0, 2, 3, 1])), perm: [0, 3, 1, 2])
  y = Reshape(t, Shape(t))
  return y
}
)";

graft::RuleSet Compile() {
  graft::RuleSources sources = {.texts = {{"acme.graft", kRules}}};
  sources.hooks.AddFunction("is_small", [](graft::Value v) { return v.type().shape->size() <= 4; });
  sources.hooks.AddShape("acme.Twice",
                         [](const graft::Operation& twice) { return std::vector{twice.type(0)}; });
  sources.hooks.AddKernel("acme.Twice", [](const graft::Operation& twice) {
    const graft::Tensor x = twice.constant(0).value();
    std::vector<double> numbers = x.ToDoubles().value();
    for (double& number : numbers) number *= 2;
    return std::vector{graft::Tensor::FromDoubles(x.dtype(), x.shape(), numbers).value()};
  });
  return graft::RuleSet::Compile(sources).value();
}

// All that the work gives, as text.
std::string Work(const graft::RuleSet& rules) {
  std::string log;
  graft::Model text = graft::Model::Parse(rules, kModel).value();
  graft::Model model =
      graft::Model::Parse(rules, text.Serialize(graft::Format::kOnnx).value()).value();
  const auto listen = [&log](const graft::Rewrite& rewrite) { log += rewrite.rule + '\n'; };
  log += graft::Why(model, "use_fast_relu").value().text;
  log += std::to_string(graft::FindMatches(model, "Relu(x) where is_small(x)").value().size());
  graft::Apply(model, {.pipeline = "default", .on_rewrite = listen}).value();
  log += std::to_string(graft::Apply(model).value().rewrites) + '\n';
  return log + model.Serialize(graft::Format::kText).value();
}

}  // namespace

int main() try {
  // The threads come first, so that they meet whatever is set up on first use.
  const graft::RuleSet rules = Compile();
  std::latch start(kThreads);
  std::vector<std::future<std::string>> results;
  for (int i = 0; i < kThreads; ++i) {
    results.push_back(std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      return Work(rules);
    }));
  }
  for (const auto& result : results) result.wait();

  const std::string alone = Work(Compile());
  const auto has = [&alone](const char* text) { return alone.find(text) != std::string::npos; };
  if (!has("acme.FastRelu(") || has("Twice(") || has("Transpose(") || has("BatchNormalization("))
    throw std::runtime_error("the rules did not all fire:\n" + alone);
  for (auto& result : results) {
    if (result.get() != alone) throw std::runtime_error("a thread got another result");
  }
  std::cout << kThreads << " threads agree\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
