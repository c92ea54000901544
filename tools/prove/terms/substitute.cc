// Putting constants in the place of unknowns, which may let the normal form finish a proof.
#include "tools/prove/terms/terms.h"

namespace graft::prove {

void Terms::FindConstants(Term truth, Substitution& constants) {
  absl::flat_hash_map<std::pair<Term, bool>, Term> bounds;  // By unknown, and whether from below.
  for (const Term part : Conjuncts(truth)) {
    const bool is_denied = nodes_[part.id].kind == Kind::kNot;
    const Term claim = is_denied ? nodes_[part.id].arguments[0] : part;
    const Kind kind = nodes_[claim.id].kind;
    if (kind == Kind::kUnknown) constants[claim] = Truth(!is_denied);
    if (kind != (is_denied ? Kind::kNegative : Kind::kZero)) continue;
    const Sum& sum = nodes_[nodes_[claim.id].arguments[0].id].sum;
    const bool has_constant = sum[0].monomial == 0;
    const Monomial& last = monomials_[sum.back().monomial];
    if (!is_denied && sum.size() == 2 && !has_constant && sum[0].factor == -sum[1].factor) {
      const Term a = FromSum({{sum[0].monomial, 1}});
      const Term b = FromSum({{sum[1].monomial, 1}});
      const auto is_new = [&](Term t) {
        return nodes_[t.id].kind == Kind::kUnknown && !constants.contains(t);
      };
      // The one that stays is entered too, so that nothing takes its place in turn.
      if (is_new(b) && (is_new(a) || constants.contains(a)) &&
          nodes_[a.id].dtype == nodes_[b.id].dtype) {
        const Term stays = constants.try_emplace(a, a).first->second;
        constants[b] = stays;
      }
    }
    if (sum.size() != 1 + has_constant || last.size() != 1 || last[0].second != 1 ||
        nodes_[last[0].first.id].kind != Kind::kUnknown)
      continue;
    const Term unknown = last[0].first;
    const Term value = Constant(has_constant ? -sum[0].factor / sum.back().factor : 0);
    const bool is_lower = sum.back().factor > 0;
    const auto other = bounds.find({unknown, !is_lower});
    if (!is_denied || (other != bounds.end() && other->second == value)) constants[unknown] = value;
    bounds[{unknown, is_lower}] = value;
  }
}

Terms::Substitution Terms::ConstantsIn(Term truth) {
  Substitution constants;
  FindConstants(truth, constants);
  // Once the ends of a range are known, so may be what lies between them.
  if (Substitution done = constants; !done.empty())
    FindConstants(Substituted(truth, done), constants);
  return constants;
}

Term Terms::Substituted(Term term, Substitution& done) {
  if (const auto known = done.find(term); known != done.end()) return known->second;
  const Node& node = nodes_[term.id];
  Arguments parts;
  for (const Term argument : node.arguments) parts.push_back(Substituted(argument, done));
  bool is_changed = parts != node.arguments;
  for (size_t i = 0; node.kind == Kind::kSum && i < node.sum.size(); ++i) {
    for (const auto& [atom, exponent] : monomials_[node.sum[i].monomial])
      is_changed |= Substituted(atom, done) != atom;
  }
  if (!is_changed) return done[term] = term;
  const auto rebuilt = [&]() -> Term {
    switch (node.kind) {
      case Kind::kSum:
        for (const auto& [monomial, factor] : node.sum) {
          Term& product = parts.emplace_back(Constant(factor));
          for (const auto& [atom, exponent] : monomials_[monomial])
            product = Multiply(product, Power(done[atom], exponent));
        }
        return Add(parts);
      case Kind::kFunction:
        return Intern({Kind::kFunction, parts, node.detail, node.dtype});
      case Kind::kChoice:
        return Choice(parts[0], parts[1], parts[2]);
      case Kind::kMax:
        return Max(parts);
      case Kind::kGroup:
        return Atom(Kind::kGroup, parts[0]);
      case Kind::kReciprocal:
        return Reciprocal(parts[0]);
      case Kind::kRoot:
        return Root(parts[0]);
      case Kind::kExp:
        return Exp(parts[0]);
      case Kind::kLog:
        return Log(parts[0]);
      case Kind::kFloor:
        return Floor(parts[0]);
      case Kind::kWrapped:
        return Wrapped(parts[0], node.dtype);
      case Kind::kRounded:
        return Rounded(parts[0], node.dtype);
      case Kind::kNot:
        return Not(parts[0]);
      case Kind::kAnd:
        return And(parts);
      case Kind::kNegative:
        return Less(parts[0], Constant(0));
      case Kind::kZero:
        return Equal(parts[0], Constant(0));
      case Kind::kUnknown:
      case Kind::kInfinity:
      case Kind::kTrue:
        break;
    }
    return term;
  };
  const Term result = rebuilt();
  return done[term] = result;
}

}  // namespace graft::prove
