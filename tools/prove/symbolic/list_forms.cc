#include "tools/prove/symbolic/list_forms.h"

namespace graft::prove {
namespace {

using Kind = Datum::Kind;

bool Stops(const Datum& failure) { return failure.is_unknown() || failure.Is(Kind::kOpaque); }

}  // namespace

std::optional<Expr> CallOnSlots(const HookExpr& call, size_t count) {
  static const Expr kSlots[] = {Slot(0), Slot(1), Slot(2), Slot(3),
                                Slot(4), Slot(5), Slot(6), Slot(7)};
  if (count > std::size(kSlots)) return std::nullopt;
  HookExpr copy = {call.function, call.name};
  for (size_t i = 0; i < count; ++i) copy.args.push_back(&kSlots[i]);
  return call.name == "[]" ? Expr{IndexExpr{std::move(copy)}} : Expr{CallExpr{std::move(copy)}};
}

Datum ListForms::ListOf(const ListExpr& list, Frame& frame) {
  Datum::List items;
  Datum failure = AppendAll(list.items, frame, items);
  return Stops(failure) ? failure : Datum::Of(std::move(items));
}

Datum ListForms::ListOf(const ComprehensionExpr& list, Frame& frame) {
  if (list.from && !Bind(list.from->target, ValueOf(*list.from->first, frame), frame))
    return NotKnown();
  Datum::List items;
  Datum failure = Comprehend(list, 0, frame, items);
  return Stops(failure) ? failure : Datum::Of(std::move(items));
}

Datum ListForms::AppendAll(std::span<const ListItem> items, Frame& frame, Datum::List& out) {
  for (const ListItem& item : items) {
    Datum datum = ValueOf(*item.value, frame);
    if (!item.spread) {
      out.push_back(std::move(datum));
      continue;
    }
    datum = Items(datum);
    if (Stops(datum)) return datum;
    out.insert(out.end(), datum.list().begin(), datum.list().end());
  }
  return {};
}

Datum ListForms::Comprehend(const ComprehensionExpr& list, size_t step, Frame& frame,
                            Datum::List& out) {
  if (step == list.steps.size()) {
    Datum failure = AppendAll({&list.item, 1}, frame, out);
    if (Stops(failure) || !list.from || out.empty()) return failure;
    if (out.back().is_unknown()) return out.back();
    return Bind(list.from->target, out.back(), frame) ? Datum() : NotKnown();
  }
  return list.steps[step].Visit(
      [&](const ComprehensionExpr::Filter& filter) {
        const std::optional<bool> holds = Branch(*filter.condition, frame);
        if (!holds) return NotKnown();
        return *holds ? Comprehend(list, step + 1, frame, out) : Datum();
      },
      [&](const ComprehensionExpr::For& loop) {
        Datum items = Items(ValueOf(*loop.source, frame));
        if (Stops(items)) return items;
        for (const Datum& item : items.list()) {
          if (!Bind(loop.target, item, frame)) return NotKnown();
          if (Datum failure = Comprehend(list, step + 1, frame, out); Stops(failure))
            return failure;
        }
        return Datum();
      });
}

bool ListForms::Bind(const BindTarget& target, const Datum& datum, Frame& frame) {
  if (!target.unpacks) {
    if (target.slot >= 0) frame[target.slot] = datum;
    return true;
  }
  const Datum items = Items(datum);
  const bool is_list = items.Is(Kind::kList);
  if (items.is_unknown() || (is_list && items.list().size() != target.items.size())) return false;
  for (size_t i = 0; i < target.items.size(); ++i) {
    if (!Bind(target.items[i], is_list ? items.list()[i] : items, frame)) return false;
  }
  return true;
}

}  // namespace graft::prove
