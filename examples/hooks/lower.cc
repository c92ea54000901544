// Lowers model.graph with the hooks linked in, and tells what became of each MatMul.
#include <iostream>

#include "acme_hooks.h"
#include "graft/graft.h"

absl::Status Lower() {
  graft::RuleSources sources = {.files = {"acme.graft"}};
  AddAcmeHooks(sources.hooks);
  const auto rules = graft::RuleSet::Compile(sources);
  if (!rules.ok()) return rules.status();
  auto model = graft::Model::Load(*rules, "model.graph");
  if (!model.ok()) return model.status();

  const auto print = [](const graft::Rewrite& rewrite) {
    std::cout << rewrite.rule << " at " << rewrite.matched[0].name() << '\n';
  };
  const auto report = graft::Apply(*model, {.on_rewrite = print});
  if (!report.ok()) return report.status();

  const auto why = graft::Why(*model, "matmul_in_sram");
  if (!why.ok()) return why.status();
  for (const graft::Explanation::Miss& miss : why->misses)
    std::cout << "not at " << miss.roots[0].name << ": " << miss.message << '\n';

  return model->Save("lowered.onnx");
}

int main() {
  const absl::Status status = Lower();
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
