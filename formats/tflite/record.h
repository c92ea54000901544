// FlatBuffer tables as a tree that can be edited. Reading checks every offset once, so that the
// rest of the format's code need not; vectors stay where they lie in the file.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/status.h"
#include "formats/file.h"

namespace graft::tflite {

// What a table holds: one letter for each of its slots.
//
//   b i l f   a byte, an int, a long, a float       B H I L F   a vector of those; H is 16 bits
//   y j       a byte, an int that is 1 if absent    s           a string
//   -         an int that is no longer used         D           bulk data, aligned to 16
//   T V       a table, a vector of tables           U           a union, after its tag
//   p         the position in the file of data outside the FlatBuffer, before its size
struct Layout {
  std::string_view name;  // Empty for a member of a union that is not known.
  std::string_view fields;
  // For each T, V and U in turn, its layout; a union has one for each tag.
  std::vector<std::vector<Layout>> children;
};

// The bytes of a number, or of one element of a vector; 0 for tables.
int WidthOf(char code);
inline bool IsNumber(char code) {
  return std::string_view("bilfyj-p").find(code) != std::string_view::npos;
}

// Calls `visit` with a zero of the signed type that is `width` bytes wide.
template <typename Visit>
auto WithWidth(int width, Visit visit) {
  if (width == 1) return visit(int8_t{0});
  if (width == 2) return visit(int16_t{0});
  return width == 4 ? visit(int32_t{0}) : visit(int64_t{0});
}

class Record {
 public:
  struct Field {
    char code = 0;       // As in a Layout; 0 if the field is absent.
    int64_t number = 0;  // Sign-extended; the bits of a float.
    std::string_view bytes;
    std::shared_ptr<const std::string> owner;  // Of `bytes`, unless they outlive the record.
    std::vector<Record> tables;
  };

  const std::vector<Field>& fields() const { return fields_; }
  const Field& operator[](int slot) const;
  Field& Edit(int slot, char code);
  void Clear(int slot) { Edit(slot, 0) = {}; }

  // An absent field is 0 or empty.
  bool has(int slot) const { return (*this)[slot].code != 0; }
  int64_t number(int slot) const { return (*this)[slot].number; }
  std::string_view bytes(int slot) const { return (*this)[slot].bytes; }
  const std::vector<Record>& tables(int slot) const { return (*this)[slot].tables; }
  const Record& table(int slot) const;
  template <typename T = int32_t>
  std::vector<T> numbers(int slot) const {
    std::vector<T> items(bytes(slot).size() / sizeof(T));
    if (!items.empty()) std::memcpy(items.data(), bytes(slot).data(), items.size() * sizeof(T));
    return items;
  }

  void SetNumber(int slot, char code, int64_t number) { Edit(slot, code).number = number; }
  void SetBytes(int slot, char code, std::string bytes);
  template <typename T>
  void SetNumbers(int slot, char code, const std::vector<T>& items) {
    SetBytes(slot, code, {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)});
  }
  void SetTable(int slot, Record table) {
    std::vector<Record>& tables = Edit(slot, 'T').tables;
    tables.clear();
    tables.push_back(std::move(table));
  }
  std::vector<Record>& EditTables(int slot) { return Edit(slot, 'V').tables; }

 private:
  std::vector<Field> fields_;
};

// Some bytes of a file.
struct Extent {
  int64_t start = 0;
  int64_t size = 0;

  int64_t end() const { return start + size; }
};

// How much of a file its root table accounts for.
struct Coverage {
  // The first field that the layout does not describe. It cannot be copied, so it is left out.
  std::string unknown;
  // The FlatBuffer, and then all that its positions point to.
  std::vector<Extent> extents;
};

// The root table of `file`, which must outlive it.
absl::StatusOr<Record> ReadRecord(std::string_view file, const Layout& layout, Coverage& coverage);

// Bytes after the FlatBuffer that no field points to. They are written at `position`, or further on
// with the same alignment if what comes before them has grown past it.
struct Appendix {
  std::string_view bytes;
  int64_t position;
};

// Returns the position at which WriteRecord puts each of `appendices`.
absl::StatusOr<std::vector<int64_t>> PlaceAppendices(const Record& root,
                                                     std::span<const Appendix> appendices);

// Bulk data goes from where it lies straight to `out`, after all the tables. Fields that share
// their bytes in memory share them in the file.
absl::Status WriteRecord(const Record& root, std::string_view identifier,
                         std::span<const Appendix> appendices, OutputFile& out);

}  // namespace graft::tflite
