// Tests a rule file that uses a pass, appends a Softmax to a model, and rewrites it under a check.
#include <iostream>

#include "graft/graft.h"

absl::Status SplitSums(graft::PassContext& pass) {
  for (const graft::Graph graph : pass.graphs()) {
    for (const graft::Node node : graph.nodes()) {
      if (node.op() != "Sum" || !node.declared()) continue;
      pass.Replace(
          node, [&](graft::GraphBuilder& add) -> absl::StatusOr<std::vector<graft::Value>> {
            graft::Value total = node.operand(0);
            for (int i = 1; node.operand(i); ++i) {
              const auto next = add.AddNode({.op = "Add", .operands = {total, node.operand(i)}});
              if (!next.ok()) return next.status();
              total = next->result();
            }
            return std::vector{total};
          });
    }
  }
  return absl::OkStatus();
}

absl::Status AppendSoftmax(graft::Model& model) {
  auto editor = graft::Editor::Open(model);
  if (!editor.ok()) return editor.status();
  const graft::Value logits = model.graph().outputs()[0].value;
  const auto softmax = editor->AddNode({.op = "Softmax", .operands = {logits}});
  if (!softmax.ok()) return softmax.status();
  const absl::Status added = editor->AddOutput("probabilities", softmax->result());
  return added.ok() ? std::move(*editor).Commit() : added;
}

bool AreSound(const graft::RuleSources& sources) {
  const auto lints = graft::CheckRules(sources);
  const auto tests = graft::RunTests(sources);
  const auto search = graft::Verify(sources, {.instances = 100});
  return lints.ok() && lints->warnings.empty() && tests.ok() && tests->passed && search.ok() &&
         search->passed;
}

absl::Status Run() {
  graft::RuleSources sources = {.files = {"my.graft"}};
  sources.hooks.AddPass("split_sums", SplitSums);
  if (!AreSound(sources)) return absl::InvalidArgumentError("my.graft has faults");
  const auto rules = graft::RuleSet::Compile(sources);
  if (!rules.ok()) return rules.status();
  auto model = graft::Model::Load(*rules, "model.graph");
  if (!model.ok()) return model.status();
  if (absl::Status edited = AppendSoftmax(*model); !edited.ok()) return edited;

  const auto report = graft::Apply(*model, {.check = graft::CheckOptions{.sizes = {"batch=2"}}});
  if (!report.ok()) return report.status();
  if (!report->check->accepted) return absl::DataLossError(report->check->detail);
  for (const graft::Report::Rule& rule : report->rules)
    std::cout << rule.rewrites << ' ' << rule.name << '\n';
  return model->Save("out.onnx");
}

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
