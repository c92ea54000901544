#include "tools/explain/text.h"

#include "dsl/syntax/excerpt.h"

namespace graft {
namespace {

constexpr size_t kNamedRoots = 3;

// Names come from the model, and may hold anything.
template <typename... Parts>
std::string Line(const Parts&... parts) {
  return Printable(Cat(parts...)) + '\n';
}

// Only a node that the run built has no name.
std::string Name(const Place& place) {
  if (place.op.empty()) return "the graph as a whole";
  return place.name.empty() ? Cat("a new ", place.op) : place.ToString();
}

std::string Heading(const WhyReport& explanation) {
  const std::string name = Cat('`', explanation.subject->name, '`');
  if (explanation.fired.empty())
    return Line(name, explanation.ran ? " does not fire." : " would not fire.");
  return Line(name, explanation.ran ? " fires " : " would fire ",
              explanation.fired.size() == 1 ? "once" : Cat(explanation.fired.size(), " times"),
              ':');
}

}  // namespace

std::string MissText(const MissGroup& group, const Transform* subject) {
  const Miss& miss = group.first;
  const auto others = std::span(group.roots).subspan(1);
  std::string text = Line(
      miss.rule == subject ? "Missed" : Cat('`', miss.rule->name, "` missed"), " at ",
      Name(miss.root),
      others.empty() ? "" : Cat(", and likewise at ", Plural(others.size(), "more node")), ':');
  Append(text, Line(miss.span.Location(), ": ", miss.message), Excerpt(miss.span));
  for (const Miss::Note& note : miss.notes) {
    text += Line(note.is_detail ? "          " : "  note: ", note.text,
                 note.span.file != nullptr ? Cat(" (", note.span.Location(), ')') : "");
  }
  if (!miss.hint.empty()) text += Line("  hint: ", miss.hint);
  if (others.empty()) return text;
  return text +
         Line("  also: ", Join(others.first(std::min(others.size(), kNamedRoots)), ", ", Name),
              others.size() > kNamedRoots ? ", …" : "");
}

std::string ExplanationText(const WhyReport& explanation, size_t limit) {
  std::string text = Heading(explanation);
  const std::span<const Firing> fired = explanation.fired;
  for (const Firing& firing : fired.first(std::min(fired.size(), limit))) {
    text += Line("  at ", Name(firing.root),
                 firing.rule == explanation.subject ? "" : Cat(", by `", firing.rule->name, '`'));
  }
  if (fired.size() > limit) text += Line("  and at ", fired.size() - limit, " more");
  for (const std::string& remark : explanation.remarks) text += Line("  note: ", remark);

  const std::span<const MissGroup> misses = explanation.misses;
  for (const MissGroup& group : misses.first(std::min(misses.size(), limit)))
    Append(text, '\n', MissText(group, explanation.subject));
  if (misses.size() <= limit) return text;
  size_t nodes = 0;
  for (const MissGroup& group : misses.subspan(limit)) nodes += group.roots.size();
  return Cat(text, "\nNot shown: ", Plural(misses.size() - limit, "more reason"), ", at ",
             Plural(nodes, "node"), ".\n");
}

}  // namespace graft
