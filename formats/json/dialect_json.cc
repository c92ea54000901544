#include "formats/json/dialect_json.h"

#include <nlohmann/json.hpp>

#include "engine/program/expr.h"
#include "formats/json/values.h"

namespace graft {
namespace {

using json::Out;

Out WriteVersions(const Versions& versions) {
  return {{"since", versions.since},
          {"until", versions.until == INT_MAX ? Out() : Out(versions.until)}};
}

Out WriteDefault(const Expr* expr) {
  if (expr == nullptr) return {};
  if (expr->literal() == nullptr) return {{"computed", true}};
  return json::WriteDatum(*expr->literal());
}

// What operands, parameters and results have in common.
template <typename Def>
Out WriteSlot(const Def& def) {
  Out out = {{"name", def.name}, {"optional", def.optional}, {"variadic", def.variadic}};
  out.update(WriteVersions(def.versions));
  if (def.type_var >= 0) out["types"] = def.type_var;
  return out;
}

Out WriteArg(const ArgDef& arg) {
  Out out = WriteSlot(arg);
  out["kind"] = ArgKindName(arg.kind);
  if (arg.enumeration != nullptr) out["values"] = arg.enumeration->values;
  out["default"] = WriteDefault(arg.default_value);
  out["explicit"] = arg.is_explicit;
  if (arg.old_default_before > 0) {
    out["old_default"] = {{"value", WriteDefault(arg.old_default)},
                          {"before", arg.old_default_before}};
  }
  if (arg.attribute_before > 0) {
    out["attribute"] = {{"name", arg.attribute_name}, {"before", arg.attribute_before}};
  }
  return out;
}

Out WriteTypeVar(const TypeVar& var) {
  Out members = Out::array();
  for (const TypeVar::Member& member : var.members) {
    Out names = Out::array();
    for (int i = 0; i < kDTypeCount; ++i) {
      const auto dtype = static_cast<DType>(i);
      if ((member.types & DTypeBit(dtype)) != 0) names.push_back(DTypeName(dtype));
    }
    members.push_back({{"dtypes", std::move(names)}});
    members.back().update(WriteVersions(member.versions));
  }
  return {{"name", var.name}, {"mixed", var.mixed}, {"members", std::move(members)}};
}

Out WriteTraits(const OpDef& op) {
  const std::pair<const char*, bool> traits[] = {
      {"commutative", op.commutative}, {"associative", op.associative},
      {"broadcasts", op.broadcasts},   {"moves_data", op.moves_data},
      {"effects", op.effects},         {"identity", op.dialect->identity == &op},
      {"random", op.random},           {"stays_unfolded", op.stays_unfolded}};
  Out out = Out::array();
  for (const auto& [name, has] : traits) {
    if (has) out.push_back(name);
  }
  return out;
}

Out WriteOp(const OpDef& op) {
  Out out = {{"name", op.name}, {"doc", op.doc}};
  out.update(WriteVersions(op.versions));
  out["traits"] = WriteTraits(op);
  for (const char* list : {"operands", "params", "results", "types"}) out[list] = Out::array();
  for (int i = 0; i < op.args.size(); ++i) {
    out[i < op.num_operands ? "operands" : "params"].push_back(WriteArg(op.args[i]));
  }
  for (const ResultDef& result : op.results) out["results"].push_back(WriteSlot(result));
  for (const TypeVar& var : op.type_vars) out["types"].push_back(WriteTypeVar(var));
  return out;
}

}  // namespace

std::string DialectToJson(const Dialect& dialect) {
  Out out = {{"name", dialect.name},
             {"domain", dialect.domain ? Out(*dialect.domain) : Out()},
             {"newest", dialect.newest == 0 ? Out() : Out(dialect.newest)},
             {"ops", Out::array()}};
  for (const OpDef* op : dialect.ops) out["ops"].push_back(WriteOp(*op));
  return out.dump(-1, ' ', false, Out::error_handler_t::replace) + '\n';
}

}  // namespace graft
