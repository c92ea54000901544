#include "dsl/syntax/diagnostics.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/cord.h>

#include "dsl/syntax/excerpt.h"

namespace graft {
namespace {

constexpr size_t kMaxDiagnostics = 1000;
constexpr size_t kMaxMessage = 1000;
constexpr char kPayload[] = "graft/diagnostics";
constexpr std::string_view kDidYouMean = "; did you mean `";

// Insertions, deletions, changes and swaps of neighbours, whatever the case.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i]) == absl::ascii_tolower(b[j]);
  };
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older = std::exchange(old, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + !same(i - 1, j - 1)});
      if (i > 1 && j > 1 && same(i - 1, j - 2) && same(i - 2, j - 1))
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

// Returns the name in the Suggestion that ends `message`, or "".
std::string_view SuggestedIn(std::string_view message) {
  const size_t at = message.rfind(kDidYouMean);
  if (at == std::string_view::npos) return {};
  message.remove_prefix(at + kDidYouMean.size());
  return message.substr(0, message.find('`'));
}

}  // namespace

std::string Diagnostic::ToString() const {
  return Cat(path, ':', line, ':', column, ": error: ", message, '\n', excerpt);
}

void Diagnostics::Add(Span span, const std::string& message) {
  ++count_;
  if (list_.size() >= kMaxDiagnostics) return;
  if (!seen_.emplace(span.file->path, span.begin, message).second) return;
  list_.push_back({span.file->path, span.line(), span.column(),
                   Printable(message.substr(0, kMaxMessage)), Excerpt(span), span.begin, span.end,
                   std::string(SuggestedIn(message))});
}

std::vector<Diagnostic> Diagnostics::Sorted() const {
  std::map<std::string_view, size_t> order;
  for (const Diagnostic& each : list_) order.emplace(each.path, order.size());
  std::vector<Diagnostic> sorted = list_;
  std::ranges::stable_sort(
      sorted, {}, [&order](const Diagnostic& d) { return std::pair(order.at(d.path), d.begin); });
  return sorted;
}

absl::Status Diagnostics::ToStatus() const {
  if (empty()) return absl::OkStatus();
  std::string text = Join(Sorted(), "", [](const Diagnostic& d) { return d.ToString(); });
  text.pop_back();
  absl::Status status =
      Invalid(text, list_.size() == kMaxDiagnostics ? "\nThere may be more errors." : "");
  status.SetPayload(kPayload, absl::Cord("1"));
  return status;
}

bool HasDiagnostics(const absl::Status& status) { return status.GetPayload(kPayload).has_value(); }

std::string_view NearestName(std::string_view name, std::span<const std::string_view> candidates,
                             size_t max_edits) {
  constexpr size_t kMaxName = 200;
  std::string_view best;
  size_t limit = name.size() > kMaxName ? 0 : std::min((name.size() + 1) / 3, max_edits) + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate == name || candidate.size() >= name.size() + limit ||
        name.size() >= candidate.size() + limit)
      continue;
    if (const size_t distance = EditDistance(name, candidate); distance < limit) {
      best = candidate;
      limit = distance;
    }
  }
  return best;
}

std::string Suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  const std::string_view best = NearestName(name, candidates);
  return best.empty() ? "" : Cat(kDidYouMean, best, "`?");
}

}  // namespace graft
