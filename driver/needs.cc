#include "driver/needs.h"

#include <algorithm>
#include <filesystem>

#include <absl/strings/ascii.h>

#include "dsl/syntax/syntax.h"
#include "formats/table/table.h"

namespace graft {
namespace {

// Whether the text has something like `tfl.Add`.
bool HasQualifiedName(std::string_view text) {
  for (size_t dot = text.find('.'); dot < text.size() - 1; dot = text.find('.', dot + 1)) {
    if (absl::ascii_isupper(text[dot + 1])) return true;
  }
  return false;
}

std::vector<std::string> DialectsOfText(std::string_view text) {
  const std::string_view target = TargetOfGraphText(text);
  if (target.empty() || HasQualifiedName(text)) return {};
  // A domain is named in quotes. Only a format's own dialect is sure to come with those of domains.
  const auto is_of_format = [target](FormatId id) { return DescriptorOf(id).dialect == target; };
  if (std::ranges::none_of(AllFormats(), is_of_format) && text.find('"') != std::string_view::npos)
    return {};
  return {std::string(target)};
}

}  // namespace

std::vector<std::string> DialectsNeeded(const std::string& model_path, const Selection& selection) {
  // A name that is for another dialect is to be told from one that is misspelt.
  const bool names_transforms = !selection.only.empty() || !selection.enable.empty() ||
                                !selection.disable.empty() ||
                                (!selection.pipeline.empty() && selection.pipeline != "none");
  std::error_code error;
  if (names_transforms || !std::filesystem::is_regular_file(model_path, error)) return {};
  const auto file = MappedFile::Open(model_path);
  if (!file.ok()) return {};
  const std::optional<FormatId> format = FormatOfContent((*file)->bytes());
  if (format == FormatId::kText) return DialectsOfText((*file)->bytes());
  if (!format || DescriptorOf(*format).is_text()) return {};
  return {std::string(DescriptorOf(*format).dialect)};
}

}  // namespace graft
