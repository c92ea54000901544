#include "acme_hooks.h"

namespace {

// The accelerator reads a column four numbers at a time.
int64_t Padded(int64_t rows) { return (rows + 3) / 4 * 4; }

absl::StatusOr<std::vector<graft::Type>> PackedType(const graft::Operation& pack) {
  const graft::Type weights = pack.type(0);
  if (!weights.shape) return graft::NoAnswer("the rank is not known");
  if (weights.shape->size() != 2) return graft::IllTyped("Pack takes a matrix");
  const std::optional<int64_t> rows = (*weights.shape)[0].size();
  const graft::Dim columns = (*weights.shape)[1];
  return std::vector{
      graft::Type::Of(weights.dtype, {columns, rows ? Padded(*rows) : graft::Dim()})};
}

absl::StatusOr<std::vector<graft::Tensor>> Pack(const graft::Operation& pack) {
  const graft::Tensor weights = *pack.constant(0);  // PackedType has found it to be a matrix.
  const int64_t rows = weights.shape()[0];
  const int64_t columns = weights.shape()[1];
  const std::vector<double> given = weights.ToDoubles().value();
  std::vector<double> packed(columns * Padded(rows));
  for (int64_t i = 0; i < weights.size(); ++i)
    packed[i % columns * Padded(rows) + i / columns] = given[i];
  return std::vector{
      graft::Tensor::FromDoubles(weights.dtype(), {columns, Padded(rows)}, packed).value()};
}

}  // namespace

void AddAcmeHooks(graft::Hooks& hooks) {
  hooks.AddFunction("fits_sram", [](graft::Value v, int64_t bytes) -> absl::StatusOr<bool> {
    const std::optional<int64_t> size = v.type().ByteSize();
    if (!size) return graft::NoAnswer("the size is not known");
    return *size <= bytes;
  });
  hooks.AddShape("acme.Pack", PackedType).AddKernel("acme.Pack", Pack);
}
