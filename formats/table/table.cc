#include "formats/table/table.h"

#include <algorithm>
#include <array>

#include "engine/base/assert.h"
#include "formats/graphdef/graphdef.h"
#include "formats/json/graph_json.h"
#include "formats/onnx/onnx.h"
#include "formats/text/text.h"
#include "formats/tflite/tflite.h"

namespace graft {
namespace {

struct Row {
  FormatId format;
  const FormatDescriptor* descriptor;
};

constexpr Row kTable[] = {
    {FormatId::kOnnx, &kOnnxFormat},
    {FormatId::kTflite, &kTfliteFormat},
    {FormatId::kCircle, &kCircleFormat},
    // Before JSON, since a GraphDef starts with a line feed and then a length, which may be `{`.
    {FormatId::kGraphDef, &kGraphDefFormat},
    {FormatId::kText, &kGraphTextFormat},
    {FormatId::kJson, &kGraphJsonFormat},
};

template <typename Test>
std::optional<FormatId> FindFormat(Test test) {
  for (const Row& row : kTable) {
    if (test(*row.descriptor)) return row.format;
  }
  return std::nullopt;
}

}  // namespace

std::span<const FormatId> AllFormats() {
  static constexpr auto kFormats = [] {
    std::array<FormatId, std::size(kTable)> formats = {};
    std::ranges::transform(kTable, formats.begin(), &Row::format);
    return formats;
  }();
  return kFormats;
}

const FormatDescriptor& DescriptorOf(FormatId format) {
  const Row* row = std::ranges::find(kTable, format, &Row::format);
  GRAFT_ASSERT(row != std::end(kTable));
  return *row->descriptor;
}

std::optional<FormatId> FormatOfContent(std::string_view bytes) {
  for (const bool last : {false, true}) {
    const auto fits = [&](const FormatDescriptor& each) {
      return each.is_last_resort == last && each.recognizes(bytes);
    };
    if (const std::optional<FormatId> format = FindFormat(fits)) return format;
  }
  return std::nullopt;
}

std::optional<FormatId> FormatOfExtension(std::string_view extension) {
  return FindFormat([&](const FormatDescriptor& each) { return each.extension == extension; });
}

const FormatDescriptor& NativeFormatOf(const Dialect& dialect) {
  const auto fits = [&](const FormatDescriptor& each) {
    return !each.is_text() && each.Stores(dialect);
  };
  return DescriptorOf(FindFormat(fits).value_or(FormatId::kText));
}

std::string ListFormats(std::string_view (*spell)(const FormatDescriptor&)) {
  std::vector<std::string_view> words;
  for (const Row& row : kTable) {
    if (const std::string_view word = spell(*row.descriptor); !word.empty()) words.push_back(word);
  }
  if (words.size() < 2) return Join(words);
  return Cat(Join(std::span(words).first(words.size() - 1)), " or ", words.back());
}

bool MayPutDataIn(const std::string& model, const std::string& file) {
  return FindFormat([&](const FormatDescriptor& each) { return each.may_put_data_in(model, file); })
      .has_value();
}

}  // namespace graft
