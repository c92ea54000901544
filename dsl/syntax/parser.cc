// Runs the grammars, building the syntax tree and turning failures into diagnostics.
#include <optional>
#include <vector>

#include <absl/strings/ascii.h>

#include "dsl/syntax/grammar_items.h"

namespace graft {
namespace {

namespace peg = tao::pegtl;
using Input = peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf, const char*>;

struct SyntaxError {
  const char* at;
  const char* message;

  bool expects() const { return std::string_view(message).starts_with("expected"); }
};

class TreeBuilder {
 public:
  // `noun` is what messages call the whole input.
  TreeBuilder(const SourceFile& file, const char* noun, Diagnostics& diagnostics)
      : file_(file), noun_(noun), diagnostics_(diagnostics) {}

  size_t height() const { return stack_.size(); }
  void Drop(size_t height) {
    stack_.erase(stack_.begin() + static_cast<ptrdiff_t>(height), stack_.end());
  }

  void Skipped(const char* from, const char* to) {
    if (to == from) return;
    skipped_from_ = from;
    skipped_to_ = to;
  }

  // Makes a node of those above `height`.
  void Reduce(Tag tag, size_t height, const char* begin, const char* end) {
    if (end == skipped_to_) end = std::max(begin, skipped_from_);
    const size_t count = stack_.size() - height;
    auto* children = count == 0
                         ? nullptr
                         : std::pmr::polymorphic_allocator<Syntax>(arena_.get()).allocate(count);
    std::uninitialized_copy_n(stack_.data() + height, count, children);
    Drop(height);
    stack_.push_back({tag, SpanOf(begin, end), {children, count}});
  }

  // Returns where the items of the file lie, or null if the first error is to end the parsing.
  const ItemBounds* bounds() const { return bounds_ ? &*bounds_ : nullptr; }
  // Forgets all that was parsed. From then on, errors are recovered from.
  void StartAgain() {
    Drop(0);
    depth = 0;
    bounds_.emplace(file_.text);
  }

  void Report(const SyntaxError& error) {
    const std::string_view found = TokenAt(error.at);
    diagnostics_.Error(SpanOf(error.at, error.at + found.size()), error.message,
                       !error.expects() ? ""
                       : found.empty()  ? Cat(", but the ", noun_, " ends")
                                        : Cat(", found `", found, '`'));
  }

  // Reports the error in the part from `begin` to `limit`, and returns where to go on.
  const char* Recover(const SyntaxError& error, Part part, size_t height, const char* begin,
                      const char* limit) {
    if (error.at == limit && limit == resumed_at_) {
      // What was skipped may have held what is missing.
    } else if (error.at == limit && limit != end() && error.expects()) {
      // The fault is in this part, and the next may be sound.
      const char* cut = bounds_->EndOfTokenBefore(limit);
      diagnostics_.Error(SpanOf(cut, cut), error.message, ", before the next `", TokenAt(limit),
                         '`');
    } else {
      Report(error);
    }
    resumed_at_ = bounds_->Resume(part, begin, error.at, limit);
    depth = 0;
    if (error.at == begin && begin != limit && height > 0 && Continues(stack_[height - 1], begin))
      begin = stack_[--height].text().data();
    Drop(height);
    Reduce(Tag::kBroken, height, begin, std::max(begin, bounds_->EndOfTokenBefore(resumed_at_)));
    return resumed_at_;
  }

  SyntaxTree Finish() {
    Reduce(Tag::kFile, 0, file_.text.data(), end());
    return {std::move(arena_), stack_[0]};
  }

  int depth = 0;

 private:
  const char* end() const { return file_.text.data() + file_.text.size(); }
  Span SpanOf(const char* begin, const char* end) const {
    return {&file_, static_cast<uint32_t>(begin - file_.text.data()),
            static_cast<uint32_t>(end - file_.text.data())};
  }

  // Whether the stray text at `at` is the rest of `item`, which an error has cut short.
  bool Continues(const Syntax& item, const char* at) const {
    constexpr Tag kOpenEnded[] = {Tag::kFunction, Tag::kPattern, Tag::kOps, Tag::kOp, Tag::kTypes};
    return std::ranges::count(kOpenEnded, item.tag) > 0 && !item.text().ends_with('}') &&
           bounds_->HangsFrom(item.text().data(), at);
  }

  std::string_view TokenAt(const char* at) const {
    constexpr size_t kMaxShown = 40;
    const std::string_view rest = std::string_view(at, end()).substr(0, kMaxShown);
    const auto in_word = [](char c) {
      return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
    };
    const size_t word = std::ranges::find_if_not(rest, in_word) - rest.begin();
    return rest.substr(0, rest.starts_with("=>") ? 2 : std::max<size_t>(word, 1));
  }

  const SourceFile& file_;
  const char* noun_;
  Diagnostics& diagnostics_;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> arena_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
  std::vector<Syntax> stack_;
  const char* skipped_from_ = nullptr;
  const char* skipped_to_ = nullptr;
  std::optional<ItemBounds> bounds_;
  const char* resumed_at_ = nullptr;
};

template <typename Rule>
concept Tagged = requires { Rule::kTag; };
template <typename Rule>
concept Failing = requires { Rule::kMessage; };
template <typename Rule>
concept Nesting = requires { Rule::kNests; };
template <typename Rule>
concept Recovering = requires { Rule::kRecovers; };

template <typename Rule>
struct Build : peg::nothing<Rule> {};

template <typename Special>
  requires Tagged<Special> || Failing<Special> || Nesting<Special> || Recovering<Special> ||
           std::same_as<Special, grammar::Skip>
struct Build<Special> : peg::maybe_nothing {
  template <typename Rule, peg::apply_mode A, peg::rewind_mode, template <typename...> class Action,
            template <typename...> class Control>
  static bool match(Input& in, TreeBuilder& tree) {
    const char* begin = in.current();
    const size_t height = tree.height();
    const auto run = [&] {
      return peg::match<Rule, A, peg::rewind_mode::required, Action, Control>(in, tree);
    };
    if constexpr (Failing<Rule>) {
      throw SyntaxError{begin, Rule::kMessage};
    } else if constexpr (Nesting<Rule>) {
      if (++tree.depth > kMaxSyntaxDepth) throw SyntaxError{begin, "this is nested too deep"};
      const bool matched = run();
      --tree.depth;
      return matched;
    } else if constexpr (Recovering<Rule>) {
      if (tree.bounds() == nullptr) return run();
      Input part(begin, tree.bounds()->Limit(Rule::kRecovers, begin, in.end()), "");
      try {
        if (!peg::match<Rule, A, peg::rewind_mode::required, Action, Control>(part, tree))
          return false;
        in.bump(part.current() - begin);
      } catch (const SyntaxError& error) {
        in.bump(tree.Recover(error, Rule::kRecovers, height, begin, part.end()) - begin);
      }
      return true;
    } else if constexpr (Tagged<Rule>) {
      const bool matched = run();
      if (!matched || A == peg::apply_mode::nothing) {
        tree.Drop(height);
      } else if (!requires { Rule::kFolds; } || tree.height() != height + 1) {
        tree.Reduce(Rule::kTag, height, begin, in.current());
      }
      return matched;
    } else {
      const bool matched = run();
      tree.Skipped(begin, in.current());
      return matched;
    }
  }
};

// In a file whose lines end so, the first comment would hide all the rest.
bool HasLoneCarriageReturn(std::string_view text) {
  for (size_t at = text.find('\r'); at < text.size() - 1; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n' && text[at + 1] != '\r') return true;
  }
  return false;
}

// The bounds of items are a guess, so they are used only for a file that does not parse without.
template <typename Grammar>
void Run(std::string_view text, TreeBuilder& tree) {
  try {
    Input in(text.data(), text.size(), "");
    peg::parse<Grammar, Build>(in, tree);
  } catch (const SyntaxError& error) {
    if (std::same_as<Grammar, grammar::RuleFile> && tree.bounds() == nullptr) {
      tree.StartAgain();
      return Run<Grammar>(text, tree);
    }
    tree.Report(error);
    tree.Drop(0);
    tree.Reduce(Tag::kBroken, 0, text.data(), text.data() + text.size());
  }
}

template <typename Grammar>
SyntaxTree Parse(const SourceFile& file, Diagnostics& diagnostics, const char* noun = "file") {
  TreeBuilder tree(file, noun, diagnostics);
  if (file.text.size() > UINT32_MAX) {
    diagnostics.Error({&file}, "the file is over 4 GiB");
  } else if (file.text.find('\0') != std::string_view::npos) {
    diagnostics.Error(
        {&file}, "this is not UTF-8 text: it holds a zero byte, as binary and UTF-16 files do");
  } else if (HasLoneCarriageReturn(file.text)) {
    diagnostics.Error({&file},
                      "a line ends in a carriage return alone; save the file with LF or CRLF");
  } else {
    Run<Grammar>(file.text, tree);
  }
  return tree.Finish();
}

}  // namespace

SyntaxTree ParseRules(const SourceFile& file, Diagnostics& diagnostics) {
  return Parse<grammar::RuleFile>(file, diagnostics);
}

SyntaxTree ParseQuery(const SourceFile& file, Diagnostics& diagnostics) {
  return Parse<grammar::QueryText>(file, diagnostics, "text");
}

SyntaxTree ParseGraph(const SourceFile& file, Diagnostics& diagnostics) {
  return Parse<grammar::GraphFile>(file, diagnostics);
}

}  // namespace graft
