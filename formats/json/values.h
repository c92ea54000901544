// Text, types, tensors and parameters as JSON. Only the files of this folder include this.
//
// Reading throws Malformed, which ReadGraphJson catches.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "engine/ir/datum.h"

namespace graft::json {

// JSON is written with its keys in a readable order, and read into a tree, where no lookup is
// linear.
using Out = nlohmann::ordered_json;
using In = nlohmann::json;

inline constexpr int kVersion = 1;

struct Malformed : std::runtime_error {
  template <typename... Parts>
  explicit Malformed(const Parts&... parts) : std::runtime_error(Cat(parts...)) {}
};

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw Malformed(result.status().message());
  return *std::move(result);
}

// Returns a string, or {"base64": …} if it is not UTF-8.
Out WriteText(std::string_view text);
Out WriteType(const Type& type);
Out WriteTensor(const Tensor& tensor);
// Writes any parameter but a subgraph.
Out WriteDatum(const Datum& datum);

// Return the member `key` of an object. If it is missing, the first returns null and the second
// throws. Both throw if the object has a misspelling of the key in its place.
const In& Optional(const In& object, const char* key);
const In& Required(const In& object, const char* key);
// Returns `value`, which must be an array. Null stands for an empty one.
const In& Items(const In& value);

int64_t ReadInteger(const In& value);
std::string ReadText(const In& value);  // Null is empty.
Type ReadType(const In& value);         // Null is unknown.
Tensor ReadTensor(const In& value);
Datum ReadDatum(const In& value, int depth = 0);

}  // namespace graft::json
