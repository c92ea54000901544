// Reading the leaves of a syntax tree.
#include "dsl/syntax/syntax.h"

#include <charconv>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

namespace graft {
namespace {

std::string_view TrimStart(std::string_view text) {
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
}

std::string_view AfterComments(std::string_view text) {
  for (text = TrimStart(text); text.starts_with("//");)
    text = TrimStart(text.substr(std::min(text.size(), text.find_first_of("\r\n"))));
  return text;
}

Datum NumberValue(const Syntax& leaf, Diagnostics& diagnostics) {
  const std::string_view text = leaf.text();
  const char* end = text.data() + text.size();
  int64_t integer = 0;
  const std::from_chars_result as_integer = std::from_chars(text.data(), end, integer);
  double real = 0;
  if (as_integer.ptr == end) {
    if (as_integer.ec == std::errc()) return Datum::Int(integer);
  } else if (std::from_chars(text.data(), end, real).ec == std::errc()) {
    return Datum::Decimal(real);
  }
  diagnostics.Error(leaf.span, "this number does not fit in 64 bits");
  return Datum::Unknown("a bad number");
}

}  // namespace

std::string_view WithoutBom(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

bool LooksLikeGraphText(std::string_view text) {
  text = AfterComments(WithoutBom(text));
  return text.starts_with("target") || text.starts_with("graph");
}

std::string_view TargetOfGraphText(std::string_view text) {
  constexpr std::string_view kKeyword = "target ";
  text = AfterComments(WithoutBom(text));
  if (!text.starts_with(kKeyword)) return {};
  text = AfterComments(text.substr(kKeyword.size()));
  const auto in_name = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return {text.begin(), std::ranges::find_if_not(text, in_name)};
}

Datum LiteralValue(const Syntax& leaf, Diagnostics& diagnostics) {
  if (leaf.tag == Tag::kNumber) return NumberValue(leaf, diagnostics);
  if (leaf.tag == Tag::kString) return Datum::String(Unquoted(leaf, diagnostics));
  return leaf.text() == "none" ? Datum() : Datum::Bool(leaf.text() == "true");
}

std::string Unquoted(const Syntax& leaf, Diagnostics& diagnostics) {
  const std::string_view text = leaf.text();
  if (text[0] != '"' && text[0] != '`') return std::string(text);
  std::string value;
  std::string error;
  if (!absl::CUnescape({text.data() + 1, text.size() - 2}, &value, &error)) {
    diagnostics.Error(leaf.span, "bad escape in this string: ", error);
  }
  return value;
}

std::string DocComment(const Syntax& item) {
  std::string doc;
  std::string_view above = item.span.file->text.substr(0, item.span.begin);
  for (size_t end = above.rfind('\n');
       end != std::string_view::npos && TrimStart(above.substr(end)).empty();) {
    const size_t start = above.substr(0, end).rfind('\n');
    std::string_view line = TrimStart(above.substr(start + 1, end - start - 1));
    if (!line.starts_with("///")) break;
    line = line.substr(line.starts_with("/// ") ? 4 : 3);
    doc = Cat(line.substr(0, line.find('\r')), doc.empty() ? "" : "\n", doc);
    above = above.substr(0, start + 1);
    end = start;
  }
  return doc;
}

}  // namespace graft
