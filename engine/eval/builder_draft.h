// A node on its way into the graph. Private to Builder.
#pragma once

#include "engine/eval/builder.h"

namespace graft {

struct Builder::Draft {
  const OpDef* op;
  int version;
  absl::InlinedVector<Datum, 4> given;  // Operands: values, or what is to become a constant.
  absl::InlinedVector<ValueId, 4> operands;
  absl::InlinedVector<Datum, 4> params;
  int num_outputs = 0;

  Instance instance() const { return {op, version, operands, params, num_outputs}; }
};

}  // namespace graft
