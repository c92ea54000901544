#include <iostream>

#include "graft/graft.h"

absl::Status RewriteFile(const char* rule_file, const char* in, const char* out) {
  const auto rules = graft::RuleSet::Compile({.files = {rule_file}});
  if (!rules.ok()) return rules.status();
  auto model = graft::Model::Load(*rules, in);
  if (!model.ok()) return model.status();
  const auto report = graft::Apply(*model);
  if (!report.ok()) return report.status();
  std::cout << report->nodes_before << " -> " << report->nodes_after << " nodes\n";
  return model->Save(out);
}

int main(int argc, char** argv) {
  const absl::Status status = argc == 4
                                  ? RewriteFile(argv[1], argv[2], argv[3])
                                  : absl::InvalidArgumentError("usage: rewrite_file RULES IN OUT");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
