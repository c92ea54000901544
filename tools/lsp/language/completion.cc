#include "tools/lsp/language/completion.h"

#include <filesystem>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "tools/lsp/language/descriptions.h"
#include "tools/lsp/language/surroundings.h"

namespace graft::lsp {
namespace {

class Completer {
 public:
  Completer(const Sight& sight, const Surroundings& around) : sight_(sight), around_(around) {}

  std::vector<Completion> Complete() {
    if (around_.place == Surroundings::kImportPath) {
      AddFiles();
    } else if (!around_.qualifier.empty()) {
      AddAfterDot();
    } else if (around_.place != Surroundings::kNothing) {
      AddForPlace();
      AddWords(around_.keywords, Completion::kKeyword);
    }
    return std::move(items_);
  }

 private:
  void Add(Completion item) {
    if (seen_.insert(Cat(item.label, item.suffix)).second) items_.push_back(std::move(item));
  }

  void Add(const Symbols& symbols, Completion::Kind kind, std::string_view suffix = {}) {
    for (const Symbol& symbol : symbols) {
      Signature signature = SignatureOf(symbol);
      Add({std::string(symbol.text()), kind,
           signature.label == symbol.text() ? "" : std::move(signature.label),
           std::move(signature.doc), suffix});
    }
  }

  void AddWords(std::string_view words, Completion::Kind kind) {
    const std::vector<std::string> each =
        absl::StrSplit(std::string(words), ' ', absl::SkipEmpty());
    for (const std::string& word : each) Add({word, kind});
  }

  void AddElementTypes() {
    for (int i = 1; i < kDTypeCount; ++i)
      Add({std::string(DTypeName(static_cast<DType>(i))), Completion::kEnumMember, "element type"});
  }

  void AddLocals() {
    for (const Surroundings::Local& local : around_.locals)
      Add({std::string(local.name), Completion::kVariable, Join(local.callees, " | ")});
  }

  void AddOperators(bool with_sets) {
    Add(sight_.Members({Tag::kOp}), Completion::kConstructor);
    if (with_sets) {
      Add(sight_.Items({Tag::kOps}), Completion::kEnum);
      Add(sight_.Members({Tag::kOps}), Completion::kEnum);
    }
    Add(sight_.Items({Tag::kDialect}), Completion::kModule, ".");
  }

  void AddFunctions() {
    Add(sight_.Items({Tag::kFunction, Tag::kExtern}), Completion::kFunction);
    for (const BuiltInFunction& function : BuiltInFunctions()) {
      Add({std::string(function.name), Completion::kFunction, SignatureOf(function).label,
           std::string(function.doc)});
    }
  }

  void AddFiles() {
    namespace fs = std::filesystem;
    const fs::path own = sight_.file().path();
    std::error_code error;
    for (fs::directory_iterator at(own.parent_path() / around_.qualifier, error), end;
         !error && at != end; at.increment(error)) {
      const std::string name = at->path().filename();
      std::error_code ignored;
      if (name.starts_with('.') || at->path().lexically_normal() == own) continue;
      if (at->is_directory(ignored))
        Add({.label = name, .kind = Completion::kFolder, .suffix = "/"});
      else if (name.ends_with(".graft"))
        Add({name, Completion::kFile});
    }
    std::ranges::sort(items_, {}, &Completion::label);
  }

  void AddAfterDot() {
    if (around_.FindLocal(around_.qualifier) != nullptr) {
      Add(ArgumentsOf(OperatorsOf(sight_, around_, {around_.qualifier})), Completion::kField);
    } else {
      Add(sight_.Members({Tag::kOp, Tag::kOps}, {}, around_.qualifier), Completion::kConstructor);
    }
    if (items_.empty() && around_.place == Surroundings::kExpression)
      AddWords("min max", Completion::kField);
  }

  void AddLabels(const Symbols& ops) {
    const Surroundings::Call& call = *around_.call;
    Symbols arguments = ArgumentsOf(ops);
    std::erase_if(arguments, [&](const Symbol& argument) {
      const std::span<const Syntax> given = (*argument.parent)[1].children.first(
          std::min<size_t>((*argument.parent)[1].size(), std::ranges::count(call.labels, "")));
      return std::ranges::count(call.labels, argument.text()) > 0 ||
             std::ranges::any_of(given, [&](const Syntax& each) { return &each == argument.item; });
    });
    const bool has_colon = sight_.file().text[around_.word.end] == ':';
    Add(arguments, Completion::kField, has_colon ? "" : ": ");
  }

  // Adds what the argument's kind allows. Returns whether that is all that a literal can be there.
  bool AddValuesOf(const Symbols& arguments) {
    for (const Symbol& argument : arguments) {
      const Syntax* kind = argument.item->Find(Tag::kKind);
      const std::string_view name = kind != nullptr ? (*kind)[0].text() : "";
      if (name == "dtype") AddElementTypes();
      if (name == "bool") AddWords("true false", Completion::kKeyword);
      if (name.empty()) continue;
      const std::string_view dialect = (*argument.file->ItemFrom(kind->span.begin))[0].text();
      for (const Symbol& choices : sight_.Members({Tag::kEnum}, name, dialect)) {
        for (const Syntax& value : choices.item->children.subspan(1))
          Add({std::string(value[0].text()), Completion::kEnumMember, std::string(name)});
      }
    }
    return std::ranges::any_of(
        arguments, [](const Symbol& argument) { return argument.item->Find(Tag::kKind); });
  }

  void AddForTerm() {
    bool is_parameter = false;
    if (const std::optional<Surroundings::Call>& call = around_.call) {
      const Symbols ops = OperatorsOf(sight_, around_, call->callees);
      if (call->at_start) AddLabels(ops);
      if (!call->label.empty()) is_parameter = AddValuesOf(ArgumentsOf(ops, call->label));
    }
    AddLocals();
    if (around_.place == Surroundings::kExpression) AddFunctions();
    if (is_parameter) return;
    if (around_.place == Surroundings::kPattern)
      Add(sight_.Items({Tag::kPattern}), Completion::kConstructor);
    AddOperators(/*with_sets=*/around_.place == Surroundings::kPattern);
    if (around_.place != Surroundings::kExpression) return;
    Add(sight_.EnumValues(), Completion::kEnumMember);
    AddElementTypes();
  }

  void AddForPlace() {
    switch (around_.place) {
      case Surroundings::kDialect:
        Add(sight_.Items({Tag::kDialect}), Completion::kModule);
        return AddWords("any", Completion::kKeyword);
      case Surroundings::kBackend:
        return Add(sight_.Items({Tag::kBackend}), Completion::kModule);
      case Surroundings::kRunnable:
        return Add(sight_.Items(kRunnable), Completion::kReference);
      case Surroundings::kOperator:
        return AddOperators(/*with_sets=*/true);
      case Surroundings::kType:
        Add(sight_.Members({Tag::kTypes, Tag::kEnum}), Completion::kEnum);
        AddElementTypes();
        for (int i = 1; i <= static_cast<int>(ArgKind::kOpaque); ++i) {
          if (const auto kind = static_cast<ArgKind>(i); kind != ArgKind::kEnum)
            AddWords(ArgKindName(kind), Completion::kKeyword);
        }
        return AddWords("axis axes", Completion::kKeyword);
      case Surroundings::kPattern:
      case Surroundings::kExpression:
      case Surroundings::kGraph:
        return AddForTerm();
      case Surroundings::kNothing:
      case Surroundings::kKeywords:
      case Surroundings::kImportPath:
        return;
    }
  }

  const Sight& sight_;
  const Surroundings& around_;
  std::vector<Completion> items_;
  std::set<std::string> seen_;
};

}  // namespace

Completions CompletionsAt(Sight sight, size_t offset) {
  const Surroundings around = SurroundingsAt(sight.file(), offset);
  if (!around.dialects.empty()) sight.dialects = around.dialects;
  return {{around.word.file, around.word.begin, static_cast<uint32_t>(offset)},
          Completer(sight, around).Complete()};
}

}  // namespace graft::lsp
