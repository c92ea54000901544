// The parts that every grammar is made of, and the tokens. Only the parsers include PEGTL.
//
// A token takes the space and comments after it. A rule that has a `kTag` becomes a node of the
// syntax tree. Only such rules undo their children when they fail, so no other rule may fail after
// one of them has matched: it commits with Need, or looks ahead first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include <absl/strings/ascii.h>
#include <tao/pegtl.hpp>

#include "dsl/syntax/item_bounds.h"
#include "dsl/syntax/syntax.h"

namespace graft::grammar {

using namespace tao::pegtl;

template <size_t N>
struct Text {
  constexpr Text(const char (&text)[N]) {
    std::copy_n(text, N, chars);
  }  // Implicit, from a literal.
  static constexpr size_t kSize = N - 1;
  char chars[N] = {};
};

template <Text S, size_t... I>
auto MakeChars(std::index_sequence<I...>) -> string<S.chars[I]...>;
// PEGTL's own rule calls memcmp, although most attempts end at the first character.
template <Text S>
struct Chars : decltype(MakeChars<S>(std::make_index_sequence<S.kSize>())) {
  template <typename Input>
  static bool match(Input& in) {
    if (in.size() < S.kSize || in.peek_char() != S.chars[0] ||
        std::memcmp(in.current(), S.chars, S.kSize) != 0)
      return false;
    in.bump_in_this_line(S.kSize);
    return true;
  }
};

template <Tag T, typename... Rules>
struct Make : seq<Rules...> {
  static constexpr Tag kTag = T;
};
// Like Make, but a lone child stands for itself.
template <Tag T, typename... Rules>
struct Fold : Make<T, Rules...> {
  static constexpr bool kFolds = true;
};
// Stops the item with a message. One that starts with "expected" goes on to say what was found.
template <Text Message>
struct Fail : failure {
  static constexpr const char* kMessage = Message.chars;
};
// Counts towards kMaxSyntaxDepth.
template <typename Rule>
struct Nested : seq<Rule> {
  static constexpr bool kNests = true;
};
// A part of a rule file, after an error in which the parser goes on.
template <Part P, typename... Rules>
struct Recover : seq<Rules...> {
  static constexpr Part kRecovers = P;
};

template <typename Rule, Text Message>
using Need = sor<Rule, Fail<Message>>;

struct Skip : star<sor<one<' ', '\n', '\t', '\r'>, seq<two<'/'>, star<not_one<'\n'>>>>> {};

template <Text S>
struct RawWord : seq<Chars<S>, not_at<identifier_other>> {};
template <Text S>
struct Word : seq<RawWord<S>, Skip> {};
template <Text S>
struct Mark : seq<Chars<S>, Skip> {};
template <Tag T, typename... Rules>
struct Leaf : seq<Make<T, Rules...>, Skip> {};
template <typename... Rules>
using Symbol = Leaf<Tag::kSymbol, Rules...>;

// Items with commas between them, and perhaps one after the last.
template <typename Rule>
struct Commas : opt<Rule, star<Mark<",">, Rule>, opt<Mark<",">>> {};
struct CloseParen : Need<Mark<")">, "expected `,` or `)`"> {};
struct CloseBracket : Need<Mark<"]">, "expected `,` or `]`"> {};
struct OpenParen : Need<Mark<"(">, "expected `(`"> {};
struct OpenBrace : Need<Mark<"{">, "expected `{`"> {};
struct Equals : seq<one<'='>, not_at<one<'=', '>'>>, Skip> {};
struct NeedEquals : Need<Equals, "expected `=`"> {};

// Like a choice of RawWords, but it reads the word only once.
template <Text... Words>
struct AnyRawWord : sor<RawWord<Words>...> {
  template <typename Input>
  static bool match(Input& in) {
    const auto in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
    const char* word = in.current();
    const size_t size = std::find_if_not(word, in.end(), in_word) - word;
    if (!((size == Words.kSize && std::memcmp(word, Words.chars, Words.kSize) == 0) || ...))
      return false;
    in.bump_in_this_line(size);
    return true;
  }
};
struct Reserved : AnyRawWord<"also", "and", "const", "else", "false", "for", "if", "in", "inf",
                             "is", "let", "none", "not", "or", "shared", "then", "true", "where"> {
};
struct RawName : seq<not_at<Reserved>, identifier> {};
struct RawQualified : seq<RawName, opt<one<'.'>, identifier>> {};
struct Name : Leaf<Tag::kName, RawName> {};
struct NeedName : sor<Name, seq<at<Reserved>, Fail<"this word is reserved, and cannot be a name">>,
                      Fail<"expected a name">> {};
struct Qualified : Leaf<Tag::kName, RawQualified> {};
// A parameter's name, which may be a reserved word.
struct Label : Leaf<Tag::kName, identifier> {};
struct AtLabel : at<identifier, Skip, one<':'>> {};

struct BarePoint : Fail<"a number has digits on both sides of its point"> {};
struct RawNumber
    : sor<seq<plus<digit>, opt<one<'.'>, not_at<one<'.'>>, sor<plus<digit>, BarePoint>>,
              opt<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>>,
              Need<not_at<identifier_other>, "a number cannot run into a letter">>,
          RawWord<"inf">, seq<at<one<'.'>, digit>, BarePoint>> {};
struct Number : Leaf<Tag::kNumber, RawNumber> {};
struct SignedNumber : Leaf<Tag::kNumber, opt<one<'-'>>, RawNumber> {};
struct NeedNumber : Need<Number, "expected a number"> {};

template <char Quote>
struct RawQuoted
    : seq<at<one<Quote>>,
          Need<seq<one<Quote>, star<sor<seq<one<'\\'>, not_one<'\n'>>, not_one<Quote, '\\', '\n'>>>,
                   one<Quote>>,
               "this string is not closed on its line">> {};
struct String : Leaf<Tag::kString, RawQuoted<'"'>> {};
struct NeedString : Need<String, "expected a string in double quotes"> {};
struct Keyword : Leaf<Tag::kKeyword, sor<RawWord<"true">, RawWord<"false">, RawWord<"none">>> {};

struct Target : Make<Tag::kTarget, Word<"target">, NeedName, star<Mark<",">, NeedName>> {};

}  // namespace graft::grammar
