// Laying a file out: the tables, their bulk data, and then what lies outside the FlatBuffer.
#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <flatbuffers/flatbuffers.h>

#include "engine/ir/pieces.h"
#include "formats/tflite/record.h"

namespace graft::tflite {
namespace {

namespace fb = flatbuffers;

constexpr int64_t kDataAlignment = 16;
constexpr int64_t kLargestPage = 1 << 16;
// XNNPACK's kernels read this far past the end of their weights.
constexpr int64_t kSlack = 16;
constexpr size_t kWorthSharing = 32;

// Which memory some bytes are, whatever they hold.
using View = std::pair<const void*, size_t>;
View ViewOf(const Record::Field& field) { return {field.address(), field.byte_size()}; }

// The least number that is `start` plus a multiple of `step`, and not below `least`.
int64_t StepPast(int64_t start, int64_t step, int64_t least) {
  return start + (std::max<int64_t>(least - start, 0) + step - 1) / step * step;
}

absl::Status WriteZeros(int64_t count, OutputFile& out) {
  for (; count > 0; count -= kLargestPage)
    GRAFT_TRY(out.Write(std::string(std::min(count, kLargestPage), '\0')));
  return absl::OkStatus();
}

class Writer {
 public:
  absl::Status LayOut(const Record& root, std::string_view identifier,
                      std::span<const Appendix> appendices) {
    builder_.ForceDefaults(true);
    builder_.Finish(AddTable(root), std::string(identifier).c_str());
    GatherBlocks();
    for (const Appendix& appendix : appendices)
      blocks_.push_back({Block::kAppendix, appendix.bytes, appendix.position});
    PlaceBlocks();
    return FillPointers();
  }

  std::vector<int64_t> AppendixPositions() const {
    std::vector<int64_t> positions;
    for (const Block& block : blocks_) {
      if (block.kind == Block::kAppendix) positions.push_back(block.position);
    }
    return positions;
  }

  absl::Status Write(OutputFile& out) const {
    GRAFT_TRY(
        out.Write({reinterpret_cast<char*>(builder_.GetBufferPointer()), builder_.GetSize()}));
    const auto write = [&out](std::string_view bytes) { return out.Write(bytes); };
    for (const Block* block : order_) {
      const auto size = static_cast<fb::uoffset_t>(block->size());
      const std::string_view prefix(reinterpret_cast<const char*>(&size), block->prefix_size());
      GRAFT_TRY(WriteZeros(block->position - block->prefix_size() - out.size(), out));
      GRAFT_TRY(out.Write(prefix));
      GRAFT_TRY(block->deferred != nullptr ? Stream(*block->deferred, write) : write(block->bytes));
    }
    return WriteZeros(end_ - out.size(), out);
  }

 private:
  // Bytes that follow the tables.
  struct Block {
    enum Kind : uint8_t { kVector, kOutside, kAppendix } kind;
    std::string_view bytes;
    int64_t old_position;              // 0 unless it was outside the FlatBuffer that was read.
    const Tensor* deferred = nullptr;  // If there is one, it has the bytes.
    int64_t remainder = 0;             // Of its position, by kDataAlignment.
    int64_t position = 0;

    int64_t size() const { return deferred != nullptr ? deferred->byte_size() : std::ssize(bytes); }
    int64_t prefix_size() const { return kind == kVector ? sizeof(fb::uoffset_t) : 0; }
  };

  // A field whose bytes are in a block.
  struct Pointer {
    const Record::Field* field;
    fb::uoffset_t distance;  // From the end of the tables.
    size_t block = 0;
  };

  static bool IsBulk(const Record::Field& field) {
    return (field.type == kBulkData || field.type == kOutsidePosition) && field.byte_size() > 0;
  }

  // Fields with the same bytes get one block, and so do those that overlapped in the old file.
  void GatherBlocks() {
    std::ranges::stable_sort(pointers_, {}, [](const Pointer& p) { return p.field->number; });
    absl::flat_hash_map<std::pair<View, char>, size_t> known;
    for (Pointer& pointer : pointers_) {
      const Record::Field& field = *pointer.field;
      if (Block* last = blocks_.empty() ? nullptr : &blocks_.back();
          last != nullptr && last->old_position > 0 &&
          field.number < last->old_position + std::ssize(last->bytes)) {
        const size_t skipped = field.number - last->old_position;
        last->bytes = {last->bytes.data(),
                       std::max(last->bytes.size(), skipped + field.bytes.size())};
        if (skipped > 0) last->remainder = last->old_position % kDataAlignment;
        pointer.block = blocks_.size() - 1;
        continue;
      }
      pointer.block = blocks_.size();
      if (field.number == 0)
        pointer.block = known.try_emplace({ViewOf(field), field.type}, pointer.block).first->second;
      if (pointer.block == blocks_.size()) {
        blocks_.push_back({field.type == kBulkData ? Block::kVector : Block::kOutside, field.bytes,
                           field.number, field.deferred.get()});
      }
    }
  }

  void PlaceBlocks() {
    for (Block& block : blocks_) order_.push_back(&block);
    // Offsets reach only the first 2 GiB, so vectors go first.
    std::ranges::stable_sort(order_, {}, [](const Block* block) {
      return std::pair(block->kind != Block::kVector, block->old_position);
    });
    const Block* last_data = nullptr;
    int64_t slack = 0;  // What the appendices after `last_data` leave to be added.
    for (const Block* block : order_) {
      if (block->kind != Block::kAppendix) last_data = block;
      slack = block == last_data ? kSlack : std::max<int64_t>(slack - block->size(), 0);
    }
    end_ = builder_.GetSize();
    for (Block* block : order_) {
      const int64_t old = block->old_position;
      block->position =
          block->kind == Block::kAppendix
              ? StepPast(old, std::clamp(old & -old, kDataAlignment, kLargestPage), end_)
              : StepPast(block->remainder, kDataAlignment, end_ + block->prefix_size());
      end_ = block->position + block->size() + (block == last_data ? slack : 0);
    }
  }

  absl::Status FillPointers() {
    for (const Pointer& pointer : pointers_) {
      const Block& block = blocks_[pointer.block];
      const int64_t field = builder_.GetSize() - pointer.distance;
      uint8_t* at = builder_.GetBufferPointer() + field;
      if (block.kind != Block::kVector) {
        fb::WriteScalar<int64_t>(at, block.position + pointer.field->number - block.old_position);
      } else if (block.position + block.size() < FLATBUFFERS_MAX_BUFFER_SIZE) {
        fb::WriteScalar<fb::uoffset_t>(at, block.position - block.prefix_size() - field);
      } else {
        return Unsupported("the model's tables take more than 2 GiB");
      }
    }
    return absl::OkStatus();
  }

  fb::Offset<void> AddChild(const Record::Field& field) {
    if (field.type == kTable || field.type == kUnion) return AddTable(field.tables[0]);
    if (field.type == kTables || field.type == kStrings) {
      std::vector<fb::Offset<void>> tables;
      for (const Record& table : field.tables)
        tables.push_back(field.type == kTables ? AddTable(table) : AddVector(table[0]));
      return builder_.CreateVector(tables).Union();
    }
    if (field.bytes.size() < kWorthSharing) return AddVector(field);
    const auto [shared, is_new] = vectors_.try_emplace({ViewOf(field), field.type});
    if (is_new) shared->second = AddVector(field);
    return shared->second;
  }

  fb::Offset<void> AddVector(const Record::Field& field) {
    if (field.type == kString) return builder_.CreateString(std::string(field.bytes)).Union();
    // Kernels read custom options in place, as whatever they are.
    if (field.type == kBytes) builder_.ForceVectorAlignment(field.bytes.size(), 1, kDataAlignment);
    return WithWidth(WidthOf(field.type), [&]<typename T>(T) {
      T* items = nullptr;
      const auto vector =
          builder_.CreateUninitializedVector(field.bytes.size() / sizeof(T), &items);
      std::ranges::copy(field.bytes, reinterpret_cast<char*>(items));
      return vector.Union();
    });
  }

  fb::Offset<void> AddTable(const Record& record) {
    const std::vector<Record::Field>& fields = record.fields();
    std::vector<fb::Offset<void>> children(fields.size());
    for (size_t slot = 0; slot < fields.size(); ++slot) {
      const Record::Field& field = fields[slot];
      if (field.type != kNoField && !IsNumber(field.type) && !IsBulk(field))
        children[slot] = AddChild(field);
    }
    const fb::uoffset_t start = builder_.StartTable();
    for (size_t slot = 0; slot < fields.size(); ++slot) {
      const Record::Field& field = fields[slot];
      if (IsNumber(field.type)) {
        WithWidth(WidthOf(field.type), [&]<typename T>(T zero) {
          builder_.AddElement<T>(fb::FieldIndexToOffset(slot), static_cast<T>(field.number), zero);
        });
      } else if (IsBulk(field)) {
        builder_.AddElement<fb::uoffset_t>(fb::FieldIndexToOffset(slot), 0, 0);
      } else {
        builder_.AddOffset(fb::FieldIndexToOffset(slot), children[slot]);
      }
      if (IsBulk(field)) pointers_.push_back({&field, builder_.GetSize()});
    }
    return {builder_.EndTable(start)};
  }

  fb::FlatBufferBuilder builder_;
  absl::flat_hash_map<std::pair<View, char>, fb::Offset<void>> vectors_;
  std::vector<Pointer> pointers_;
  std::vector<Block> blocks_;
  std::vector<Block*> order_;  // As in the file.
  int64_t end_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<int64_t>> PlaceAppendices(const Record& root,
                                                     std::span<const Appendix> appendices) {
  Writer writer;
  GRAFT_TRY(writer.LayOut(root, std::string(fb::kFileIdentifierLength, ' '), appendices));
  return writer.AppendixPositions();
}

absl::Status WriteRecord(const Record& root, std::string_view identifier,
                         std::span<const Appendix> appendices, OutputFile& out) {
  Writer writer;
  GRAFT_TRY(writer.LayOut(root, identifier, appendices));
  return writer.Write(out);
}

}  // namespace graft::tflite
