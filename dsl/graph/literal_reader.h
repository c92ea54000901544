// Reads the types and constants of graph text.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "dsl/syntax/syntax.h"
#include "engine/ir/tensor.h"
#include "engine/ir/type.h"

namespace graft {

class LiteralReader {
 public:
  explicit LiteralReader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  Type ReadType(const Syntax& syntax);
  // Returns nothing after an error. `name` is what the constant is called, if anything: `random`
  // gives the same values to the same name, or else to the n-th nameless constant of one type.
  std::optional<Tensor> ReadTensor(const Syntax& syntax, std::string_view name);
  // Reads a number, string, boolean, element type, enum value, opaque parameter or list of them.
  Datum ReadPlain(const Syntax& syntax);

 private:
  std::string ReadBase64(const Syntax& string);
  absl::StatusOr<Tensor> ReadData(const Syntax& data, DType dtype, Shape shape,
                                  std::string_view name);
  absl::StatusOr<Tensor> ReadElements(const Syntax& data, DType dtype, Shape shape);

  Diagnostics& diagnostics_;
  std::map<std::string, int> random_counts_;
  int64_t generated_bytes_ = 0;
};

}  // namespace graft
