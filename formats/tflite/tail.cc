#include "formats/tflite/tail.h"

#include <algorithm>

#include "formats/tflite/metadata.h"
#include "formats/tflite/options.h"

namespace graft::tflite {
namespace {

constexpr std::string_view kDispatch = "DISPATCH_OP";

// Empty for a builtin operator.
std::string_view CustomCodeIn(const Record& root, const Record& entry, TfliteFlavor flavor) {
  const Record& code = root.tables(model::kOpcodes)[entry.number(operation::kOpcode)];
  return CodeOf(code, flavor) == kCustomCode ? code.bytes(opcode::kCustomCode) : "";
}

std::optional<Extent> BytecodeOf(const Record& root, const Record& entry, TfliteFlavor flavor) {
  if (CustomCodeIn(root, entry, flavor) != kDispatch) return std::nullopt;
  return ReadBytecodeExtent(entry.bytes(operation::kCustomOptions));
}

// Returns the same bytes as extents in order, none of which overlap.
std::vector<Extent> Merged(std::vector<Extent> extents) {
  std::ranges::sort(extents, {}, &Extent::start);
  std::vector<Extent> merged;
  for (const Extent& extent : extents) {
    if (merged.empty() || extent.start >= merged.back().end()) {
      merged.push_back(extent);
    } else {
      merged.back().size = std::max(merged.back().end(), extent.end()) - merged.back().start;
    }
  }
  return merged;
}

absl::StatusOr<std::vector<Extent>> AllBytecode(const Record& root, TfliteFlavor flavor,
                                                int64_t file_size) {
  std::vector<Extent> extents;
  for (const Record& graph : root.tables(model::kSubgraphs)) {
    for (const Record& entry : graph.tables(subgraph::kOperators)) {
      const std::optional<Extent> code = BytecodeOf(root, entry, flavor);
      if (!code) continue;
      if (code->size > file_size - code->start)
        return Invalid("the bytecode of a ", kDispatch, " lies beyond the end of the file");
      extents.push_back(*code);
    }
  }
  return Merged(std::move(extents));
}

// Names some part of the model that graft cannot read, and that may thus hold a position.
std::optional<std::string> UnreadPart(const Record& root, TfliteFlavor flavor) {
  for (const Record& graph : root.tables(model::kSubgraphs)) {
    for (const Record& entry : graph.tables(subgraph::kOperators)) {
      const std::string_view code = CustomCodeIn(root, entry, flavor);
      if (!code.empty() && !CustomOptionsOf(entry).empty() && !BytecodeOf(root, entry, flavor))
        return Cat("the custom operator ", code);
    }
  }
  for (const Record& entry : root.tables(model::kMetadata)) {
    if (!IsKnownMetadata(entry.bytes(metadata::kName)))
      return Cat("the metadata ", entry.bytes(metadata::kName));
  }
  return std::nullopt;
}

// `positions` starts with the new one of each of `bytecode`.
absl::Status PointAtBytecode(Record& root, TfliteFlavor flavor,
                             const std::vector<Appendix>& bytecode,
                             const std::vector<int64_t>& positions) {
  for (Record& graph : root.EditTables(model::kSubgraphs)) {
    for (Record& entry : graph.EditTables(subgraph::kOperators)) {
      const std::optional<Extent> code = BytecodeOf(root, entry, flavor);
      if (!code) continue;
      const int64_t index =
          std::ranges::upper_bound(bytecode, code->start, {}, &Appendix::position) -
          bytecode.begin() - 1;
      const int64_t skipped = index < 0 ? 0 : code->start - bytecode[index].position;
      if (index < 0 || code->size > std::ssize(bytecode[index].bytes) - skipped)
        return Invalid("only the file that a ", kDispatch, " came from holds its bytecode");
      GRAFT_ASSIGN(std::string options, WithBytecodeOffset(entry.bytes(operation::kCustomOptions),
                                                           positions[index] + skipped));
      entry.SetBytes(operation::kCustomOptions, kBytes, std::move(options));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tail> ReadTail(std::string_view file, const Record& root, TfliteFlavor flavor,
                              std::vector<Extent> covered) {
  Tail tail;
  GRAFT_ASSIGN(const std::vector<Extent> bytecode, AllBytecode(root, flavor, std::ssize(file)));
  for (const Extent& code : bytecode) {
    tail.bytecode.push_back({file.substr(code.start, code.size), code.start});
    covered.push_back(code);
  }
  std::erase_if(covered, [](const Extent& extent) { return extent.size == 0; });
  covered = Merged(std::move(covered));
  GRAFT_ASSIGN(tail.archive, FindArchive(file, covered.back().end()));
  covered.push_back({tail.archive ? tail.archive->start : std::ssize(file)});
  for (size_t i = 1; i < covered.size(); ++i) {
    const int64_t start = covered[i - 1].end();
    const std::string_view gap = file.substr(start, covered[i].start - start);
    if (gap.find_first_not_of('\0') != std::string_view::npos)
      tail.unexplained.push_back({gap, start});
  }
  return tail;
}

absl::Status WriteWithTail(Record root, TfliteFlavor flavor, std::string_view file,
                           const Tail& tail, OutputFile& out) {
  std::vector<Appendix> appendices = tail.bytecode;
  appendices.insert(appendices.end(), tail.unexplained.begin(), tail.unexplained.end());
  std::vector<int64_t> positions;
  for (const Appendix& appendix : appendices) positions.push_back(appendix.position);
  // This first pass gives each operator options of its own, so that the second moves nothing.
  GRAFT_TRY(PointAtBytecode(root, flavor, tail.bytecode, positions));
  if (!appendices.empty()) {
    GRAFT_ASSIGN(positions, PlaceAppendices(root, appendices));
  }
  GRAFT_TRY(PointAtBytecode(root, flavor, tail.bytecode, positions));
  for (size_t i = tail.bytecode.size(); i < appendices.size(); ++i) {
    if (positions[i] == appendices[i].position) continue;
    if (const std::optional<std::string> part = UnreadPart(root, flavor)) {
      return Unsupported("the model has grown into the unknown bytes at offset ",
                         appendices[i].position, ", which cannot move, since ", *part,
                         " may point at them");
    }
    break;
  }
  GRAFT_TRY(WriteRecord(root, IdentifierOf(flavor), appendices, out));
  if (!tail.archive) return absl::OkStatus();
  GRAFT_ASSIGN(const std::string archive, MovedArchive(file, *tail.archive, out.size()));
  return out.Write(archive);
}

}  // namespace graft::tflite
