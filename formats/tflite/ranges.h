// The `min` and `max` of tensors that have no scale: what calibration records for a quantizer.
#pragma once

#include <vector>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "formats/tflite/record.h"

namespace graft {

class Facts;
struct Swap;

namespace tflite {

// Returns the quantization table of the Tensor table `entry` if it holds such a range, or else
// null.
const Record* RangeIn(const Record& entry);
// Gives `entry` the range in the quantization table `range`, or none if that is null. A tensor with
// a scale is left alone.
void WriteRange(const Record* range, Record& entry);
// Returns the range of a float constant's elements. If `like` has one for each index along an axis
// and the constant has as many, so has the result.
Record MeasuredRange(const Tensor& constant, const Record& like);

// The range of each value that is not a new constant.
class CalibratedRanges {
 public:
  // Notes that `value` was read from the Tensor table `entry`, which must outlive this.
  void Note(ValueId value, const Record& entry) { Set(value, RangeIn(entry)); }
  // Returns the quantization table that holds the value's range, or null.
  const Record* Of(ValueId value) const {
    return value.index < tables_.size() ? tables_[value.index] : nullptr;
  }
  // Gives the new results of a rewrite their ranges. Fails if it replaces a value that has one, and
  // leaves a float result without.
  absl::Status CarryOver(Facts& facts, const std::vector<Swap>& swaps, ValueId first_new);

 private:
  void Set(ValueId value, const Record* table);
  void Share(ValueId from, ValueId to);

  std::vector<const Record*> tables_;  // By value, as far as any has a range.
};

}  // namespace tflite
}  // namespace graft
