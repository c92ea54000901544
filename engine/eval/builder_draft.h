// A node on its way into the graph. Private to Builder.
#pragma once

#include "engine/eval/builder.h"

namespace graft {

struct Builder::Draft {
  Draft(const OpDef& of, int in_version) : op(&of), version(in_version) {}

  const OpDef* op;
  int version;
  // Operands: values, or what is to become a constant. It is empty if all are plain values.
  absl::InlinedVector<Datum, 4> given;
  absl::InlinedVector<ValueId, 4> operands;
  absl::InlinedVector<Datum, 4> params;
  int num_outputs = 0;
  // A rule builds it for a model, so that numbers beside quantized operands are real numbers. Graph
  // text spells stored integers, and a meaning is never evaluated on quantized tensors.
  bool is_for_model = false;
  std::vector<Literal> literals;

  Instance instance() const { return {op, version, operands, params, num_outputs}; }
};

}  // namespace graft
