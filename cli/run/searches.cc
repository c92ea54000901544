#include "cli/run/searches.h"

#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

namespace graft::cli {

std::string OneLine(std::string_view text) {
  const std::vector<std::string> words =
      absl::StrSplit(std::string(text), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  return Join(words, " ");
}

std::string CounterexampleAsText(const Counterexample& evidence) {
  std::string details = Cat(evidence.test, "\nThe rule makes it ", evidence.rewritten, "\n\n");
  for (const auto& [name, tensor] : evidence.before)
    Append(details, "before: ", name, " = ", tensor, '\n');
  for (const auto& [name, tensor] : evidence.after)
    Append(details, "after:  ", name, " = ", tensor, '\n');
  if (!evidence.saved.empty()) Append(details, "saved in ", evidence.saved, '\n');
  return Cat(evidence.difference, "\n\n", Indented(details, 2), '\n');
}

Json CounterexampleAsJson(const Counterexample& evidence) {
  const auto object = [](const Counterexample::Tensors& named) {
    Json tensors = Json::object();
    for (const auto& [name, tensor] : named) tensors[name] = tensor;
    return tensors;
  };
  Json json = {{"difference", evidence.difference},
               {"test", evidence.test},
               {"inputs", object(evidence.inputs)},
               {"before", object(evidence.before)},
               {"after", object(evidence.after)}};
  if (!evidence.saved.empty()) json["saved"] = evidence.saved;
  return json;
}

}  // namespace graft::cli
