// The syntax tree of rule files and graph text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>

#include "dsl/syntax/diagnostics.h"
#include "engine/base/source.h"
#include "engine/ir/datum.h"

namespace graft {

// Each comment gives a node's children; [x] is optional. The grammar_*.h files have the details.
enum class Tag : uint8_t {
  // Leaves.
  kName,
  kNumber,
  kString,
  kKeyword /* true, false, none */,
  kSymbol,
  // Expressions.
  kIf,  // condition, then, else
  kOr,
  kAnd,  // operands
  kNot,
  kNegate,   // operand
  kInfix,    // operands with a kSymbol between each two
  kIs,       // pattern; follows its subject in a kInfix
  kPostfix,  // operand, then kIndex and kField
  kIndex,    // expressions and kSymbol colons
  kField,    // kName
  kList,     // items; in a comprehension one item, then kFor and kFilter
  kFor,      // target, source
  kFilter,   // condition
  kCall,     // callee, arguments
  kNamed,    // kName, value
  kSpread,   // operand, kSymbol
  kUnpack,   // targets
  // Patterns, which use kList, kNamed, kSpread and the leaves too.
  kEither,    // alternatives
  kShared,    // pattern
  kAt,        // kName, pattern
  kOutput,    // pattern, kNumber or kSymbol
  kConst,     // kVariable
  kVariable,  // kName, [kSymbol]
  kAbout,     // kNumber
  kMatch,     // kHead, [kSymbol], kArguments or kLeaves
  kHead,
  kArguments,
  kLeaves,
  kRest,
  // Items.
  kFile,
  kBroken /* what was skipped after an error */,
  kTarget,
  kImport,
  kRule,     // kName, [kOptions], pattern, clauses, replacements
  kQuery,    // pattern, clauses, replacements (which the checker refuses)
  kOptions,  // kNamed, whose value may be missing
  kAlso,
  kWhere,
  kLet,
  kReplace,  // [kName, [kNumber]], expression
  kPattern,
  kFunction,  // kName, kParameters, body
  kExtern,    // kName, kParameters, result kName
  kParameters,
  kOps,       // kName, operators
  kPass,      // kName, [kCall]
  kGroup,     // kName, kPhase
  kPipeline,  // kName, kPhase...
  kPhase,     // kVariable..., [kName]
  kBackend,   // kName, [kExtends], then kOpset, kAllow, kTensors, kPhase and kRun
  kExtends,   // kName
  kRun,       // kVariable...
  kOpset,     // kNumber
  kAllow,     // kEither of operators' names and patterns, kWhere and kLet..., [kCost]
  kCost,      // expression
  kTensors,   // kName, kWhere
  kTest,      // kString, [kTarget], [kPhase], kGraph, [kBody]
  // Dialects.
  kDialect,  // kName, [kOptions], members; a kBroken may stand for any but the name
  kEnum,     // kName, kNamed...
  kTypes,    // kName, [kSymbol], kTypeSet...
  kTypeSet,  // kName, kModifier...
  kOp,       // kName, kOperands, kParameters, [kResults], kModifier..., kTypes and kClause...
  kOperands,
  kResults,
  kArg,       // kName, kSymbol..., [kTypeSet], [kKind], [kDefault], kModifier...
  kKind,      // kName, [rank]
  kDefault,   // expression
  kModifier,  // kName, what it takes
  kClause,    // kName, expression, kModifier...
  // Graphs.
  kGraph,     // [kString] or kOpaqueOp, kParameters, [kVersions], kBody
  kVersions,  // [kString] kNumber, repeated
  kBody,      // kMeta and kAssign..., kReturn
  kMeta,      // kString, kString
  kAssign,    // [kResults], value, [kString]
  kTyped,     // kName, [kType], [kTensor]
  kReturn,    // kPort...
  kPort,      // [kSymbol], value, [kName], [kType]
  kType,      // kName or kSymbol, [kDims], [kOptions], [kString]
  kDims,
  kTensor,  // kType, kData
  kData,
  kOpaque,    // kString
  kOpaqueOp,  // kString, kString
};

struct Syntax {
  Tag tag;
  Span span;
  std::span<const Syntax> children;

  std::string_view text() const { return span.text(); }
  const Syntax& operator[](size_t i) const { return children[i]; }
  size_t size() const { return children.size(); }
  // Returns the first child with that tag, or null.
  const Syntax* Find(Tag wanted) const {
    const auto found = std::ranges::find(children, wanted, &Syntax::tag);
    return found == children.end() ? nullptr : &*found;
  }
};

// The spans of a tree point into the SourceFile that was parsed.
struct SyntaxTree {
  std::unique_ptr<std::pmr::monotonic_buffer_resource> arena;
  Syntax root;  // A kFile.
};

// Expressions, patterns and subgraphs nest at most so deep, so later stages may recurse.
inline constexpr int kMaxSyntaxDepth = 250;

// Parses a rule file. After an error it goes on at the next item, or at the next member of a
// dialect, and leaves a kBroken in the place of what it skipped.
SyntaxTree ParseRules(const SourceFile& file, Diagnostics& diagnostics);
// Parses a pattern with its clauses. The root holds one kQuery, unless there is an error.
SyntaxTree ParseQuery(const SourceFile& file, Diagnostics& diagnostics);
// Parses graph text. The root holds a kTarget and kGraph items, the main graph first, unless there
// is an error.
SyntaxTree ParseGraph(const SourceFile& file, Diagnostics& diagnostics);

// Returns whether the text starts, after comments, as graph text does.
bool LooksLikeGraphText(std::string_view text);
// Returns the dialect that graph text names at its start, or "". It parses nothing more.
std::string_view TargetOfGraphText(std::string_view text);
// Returns `text` without its byte order mark.
std::string_view WithoutBom(std::string_view text);

// Returns the value of a kNumber, kString or kKeyword, or unknown after reporting why it has none.
Datum LiteralValue(const Syntax& leaf, Diagnostics& diagnostics);
// Returns the text of a kString, or of a kName that may be in backquotes.
std::string Unquoted(const Syntax& leaf, Diagnostics& diagnostics);
// Returns the `///` lines just above an item.
std::string DocComment(const Syntax& item);

}  // namespace graft
