#include "tools/verify/evidence.h"

#include <cmath>
#include <filesystem>

#include <absl/strings/str_replace.h>

#include "driver/model.h"
#include "dsl/graph/graph_text.h"
#include "dsl/graph/literal_printer.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "tools/verify/fire.h"

namespace graft::verify {
namespace {

// From `graph` to its closing brace.
std::string GraphText(const Graph& graph) {
  const std::string text = PrintGraph(graph);
  const size_t start = text.find("\n\n") + 2;
  return text.substr(start, text.size() - start - 1);
}

// Graph text has a NaN as bytes, to keep its payload.
std::string Readable(const Tensor& tensor) {
  if (tensor.dtype() == DType::kOther) return Cat('[', Join(tensor.items(), ", ", Readable), ']');
  std::vector<std::string> items;
  for (int64_t i = 0; IsFloat(tensor.dtype()) && i < tensor.size(); ++i) {
    const double x = tensor.GetDouble(i);
    items.push_back(std::isnan(x) ? "nan" : Cat(static_cast<float>(x)));
  }
  return std::ranges::count(items, "nan") == 0
             ? PrintTensor(tensor, std::nullopt, false)
             : Cat(tensor.type().ToString(), '(', Join(items), ')');
}

Evidence::Named Printed(const std::vector<std::string>& names, const std::vector<Tensor>& tensors) {
  Evidence::Named named;
  for (size_t i = 0; i < tensors.size(); ++i) named.emplace_back(names[i], Readable(tensors[i]));
  return named;
}

absl::Status SaveModel(Graph graph, const std::string& stem) {
  const auto path = [&stem](FormatId format) { return Cat(stem, DescriptorOf(format).extension); };
  std::error_code ignored;  // An earlier run may have left the model in another format.
  std::filesystem::remove(path(FormatId::kText), ignored);
  for (const FormatId format : AllFormats()) {
    if (!DescriptorOf(format).is_text()) std::filesystem::remove(path(format), ignored);
  }
  for (const FormatId format : AllFormats()) {
    if (DescriptorOf(format).is_text() || !DescriptorOf(format).Stores(graph.dialect())) continue;
    DeclareInferredTypes(graph);
    // Not every graph fits a file: one may need ranks, say, or have an operator that it lacks.
    if (WriteModel(graph, format, path(format)).ok()) return absl::OkStatus();
  }
  return WriteModel(graph, FormatId::kText, path(FormatId::kText)).status();
}

absl::Status SaveTensors(const std::vector<Tensor>& tensors, const std::string& stem) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    GRAFT_TRY(tensors[i].dtype() == DType::kOther
                  ? SaveTensors(tensors[i].items(), Cat(stem, i, "_item_"))
                  : WriteNpy(tensors[i], Cat(stem, i, ".npy")));
  }
  std::error_code ignored;  // An earlier run may have left more.
  size_t stale = tensors.size();
  while (std::filesystem::remove(Cat(stem, stale, ".npy"), ignored)) ++stale;
  return absl::OkStatus();
}

}  // namespace

Evidence EvidenceOf(const Rule& rule, const Case& instance) {
  const Sample& sample = instance.sample;
  Graph after = *Rewritten(rule, sample, instance.root);
  const Judgement judgement = Judge(sample, after);
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const ValueId input : after.region(Graph::kMain).inputs)
    inputs.emplace_back(after.name(input));
  for (const Port& port : after.region(Graph::kMain).ports) outputs.push_back(port.name);

  const std::string graph = GraphText(ToGraph(sample, /*defaults=*/true));
  const std::string rewritten = GraphText(after);
  return {judgement.detail,
          Cat("test \"", rule.name, " keeps this graph's results\" {\n  apply ", rule.name, "\n  ",
              absl::StrReplaceAll(graph, {{"\n", "\n  "}}), "\n  expect unchanged\n}\n"),
          rewritten.substr(rewritten.find("{\n")),
          Printed(inputs, sample.Inputs()),
          Printed(outputs, sample.Outputs()),
          Printed(outputs, judgement.after)};
}

absl::Status Save(const Rule& rule, const Case& instance, const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Invalid(folder, ": ", error.message());
  Graph after = *Rewritten(rule, instance.sample, instance.root);
  GRAFT_TRY(SaveTensors(instance.sample.Inputs(), folder + "/input_"));
  GRAFT_TRY(SaveTensors(instance.sample.Outputs(), folder + "/output_"));
  GRAFT_TRY(SaveTensors(Judge(instance.sample, after).after, folder + "/rewritten_output_"));
  GRAFT_TRY(SaveModel(ToGraph(instance.sample), folder + "/model"));
  GRAFT_TRY(SaveModel(std::move(after), folder + "/rewritten"));
  return WriteFile(folder + "/test.graft", EvidenceOf(rule, instance).test);
}

}  // namespace graft::verify
