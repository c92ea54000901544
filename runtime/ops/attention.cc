// The types of Attention and RotaryEmbedding.

#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"

namespace graft::ops {
namespace {

// An operand as [batch, heads, length, head size]. With rank 3 the heads lie along its last axis.
absl::StatusOr<Dims> InHeads(const OpView& op, int operand, std::string_view head_count) {
  const Dims* dims = DimsOf(op, operand);
  if (dims == nullptr || dims->size() != 3) return DimsOfRank(op, operand, 4);
  const int64_t heads = IntArg(op, head_count);
  GRAFT_ASSIGN(const Dim size, DivideEvenly((*dims)[2], heads));
  return Dims{(*dims)[0], heads, (*dims)[1], size};
}

absl::Status InferAttention(const OpView& op, Types& types) {
  GRAFT_ASSIGN(const Dims q, InHeads(op, 0, "q_num_heads"));
  GRAFT_ASSIGN(const Dims k, InHeads(op, 1, "kv_num_heads"));
  GRAFT_ASSIGN(const Dims v, InHeads(op, 2, "kv_num_heads"));
  GRAFT_TRY(Merge(q[3], k[3]).status());
  GRAFT_TRY(Merge(k[2], v[2]).status());
  if (op.has(4) != op.has(5)) return Invalid("`past_key` and `past_value` go together");
  GRAFT_ASSIGN(const Dims past, DimsOfRank(op, 4, 4));
  const Dim total = op.has(4) ? past[2] + k[2] : k[2];
  if (const Dims* given = DimsOf(op, 0)) {
    types[0].shape =
        given->size() == 3 ? Dims{q[0], q[2], q[1] * v[3]} : Dims{q[0], q[1], q[2], v[3]};
  }
  SetShape(types, 1, Dims{k[0], k[1], total, k[3]});
  SetShape(types, 2, Dims{v[0], v[1], total, v[3]});
  SetShape(types, 3, Dims{q[0], q[1], q[2], total});
  return absl::OkStatus();
}

absl::Status InferRotaryEmbedding(const OpView& op, Type& out) {
  GRAFT_TRY(InHeads(op, 0, "num_heads").status());
  return InferSameShape(op, out);
}

}  // namespace

void DefineAttention(Registry& registry) {
  DefineGeneral(registry, "Attention", InferAttention);
  Define(registry, "RotaryEmbedding", InferRotaryEmbedding);
}

}  // namespace graft::ops
