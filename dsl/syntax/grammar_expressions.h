// Patterns and expressions.
#pragma once

#include "dsl/syntax/grammar_tokens.h"

namespace graft::grammar {

// ---- Patterns, tightest first.

struct Pattern;
struct NeedPattern : Need<Pattern, "expected a pattern"> {};
struct Ellipsis : Symbol<Chars<"...">> {};
struct Optional : Symbol<one<'?'>, not_at<one<'?'>>> {};

struct Variable : Make<Tag::kVariable, Name, opt<Optional>> {};
struct Const : Make<Tag::kConst, Word<"const">, Need<Variable, "expected a name after `const`">> {};
struct About : Make<Tag::kAbout, Mark<"~">, Need<SignedNumber, "expected a number after `~`">> {};
struct ListPattern : Make<Tag::kList, Mark<"[">, Commas<Pattern>, CloseBracket> {};

struct Head
    : Make<Tag::kHead,
           sor<Qualified, seq<Mark<"(">, Qualified, star<Mark<"|">, Qualified>, Mark<")">>>> {};
struct Rest : Leaf<Tag::kRest, two<'.'>, not_at<one<'.'>>> {};
struct NamedPattern : Make<Tag::kNamed, AtLabel, Label, Mark<":">, NeedPattern> {};
struct PatternArguments
    : Make<Tag::kArguments, Mark<"(">, Commas<sor<Rest, NamedPattern, Pattern>>, CloseParen> {};
struct Leaves
    : Make<Tag::kLeaves, Mark<"{">, Commas<Pattern>, Need<Mark<"}">, "expected `,` or `}`">> {};
struct Match
    : Make<Tag::kMatch, Head, opt<Symbol<one<'?', '*', '+'>>>, sor<PatternArguments, Leaves>> {};

struct PatternAtom : sor<Match, Variable, Const, About, SignedNumber, String, Keyword, ListPattern,
                         seq<Mark<"(">, NeedPattern, Need<Mark<")">, "expected `)`">>> {};
struct OutputPattern
    : Fold<Tag::kOutput, PatternAtom,
           opt<Mark<"[">,
               Need<sor<Number, Symbol<one<':'>>>, "expected an output's number, or `:` for all">,
               Need<Mark<"]">, "expected `]`">>> {};
struct PrefixPattern;
struct NeedPrefixPattern : Need<PrefixPattern, "expected a pattern"> {};
struct PrefixPattern
    : Nested<sor<Make<Tag::kShared, Word<"shared">, NeedPrefixPattern>,
                 Make<Tag::kAt, Name, Mark<"@">, NeedPrefixPattern>, OutputPattern>> {};
struct Either : Fold<Tag::kEither, PrefixPattern, star<Mark<"|">, NeedPrefixPattern>> {};
struct Pattern : Fold<Tag::kSpread, Either, opt<Ellipsis>> {};

// ---- Expressions, tightest first.

struct Expression;
struct NeedExpression : Need<Expression, "expected an expression"> {};
template <typename Rule>
using NeedOperand = Need<Rule, "expected an expression">;

struct Binding : Nested<sor<Make<Tag::kUnpack, Mark<"[">, Commas<Binding>, CloseBracket>, Name>> {};
struct NeedBinding : sor<Binding, NeedName> {};

struct Item : Fold<Tag::kSpread, Expression, opt<Ellipsis>> {};
struct For
    : Make<Tag::kFor, Word<"for">, NeedBinding, Need<Word<"in">, "expected `in`">, NeedExpression> {
};
struct Filter : Make<Tag::kFilter, Word<"if">, NeedExpression> {};
struct Carry : Make<Tag::kLet, Word<"from">, NeedBinding, NeedEquals, NeedExpression> {};
struct Clauses : seq<sor<seq<Carry, Need<For, "expected `for`">>, For>, star<sor<For, Filter>>> {};
struct List
    : Make<Tag::kList, Mark<"[">,
           opt<Item, sor<Clauses, seq<star<Mark<",">, Item>, opt<Mark<",">>>>>, CloseBracket> {};
struct NamedArgument : Make<Tag::kNamed, AtLabel, Label, Mark<":">, NeedExpression> {};
struct Call : Make<Tag::kCall, Qualified, Mark<"(">, Commas<sor<NamedArgument, Item>>, CloseParen> {
};
struct If : Make<Tag::kIf, Word<"if">, NeedExpression, Need<Word<"then">, "expected `then`">,
                 NeedExpression, Need<Word<"else">, "expected `else`">, NeedExpression> {};
struct Primary : sor<Call, Name, Number, String, Keyword, List, If,
                     seq<Mark<"(">, NeedExpression, Need<Mark<")">, "expected `)`">>> {};

struct Index
    : Make<Tag::kIndex, Mark<"[">, opt<Expression>, rep_opt<2, Symbol<one<':'>>, opt<Expression>>,
           Need<Mark<"]">, "expected `]`">> {};
struct Field : Make<Tag::kField, one<'.'>, Label> {};
struct Postfix : Fold<Tag::kPostfix, Primary, star<sor<Index, Field>>> {};
struct Unary
    : Nested<
          sor<Make<Tag::kNegate, one<'-'>, not_at<one<'>'>>, Skip, NeedOperand<Unary>>, Postfix>> {
};

template <typename Operand, typename... Operator>
struct Infix : Fold<Tag::kInfix, Operand, star<Symbol<Operator...>, NeedOperand<Operand>>> {};
struct Product : Infix<Unary, one<'*', '/', '%'>> {};
struct Sum : Infix<Product, one<'+', '-'>, not_at<one<'+', '>'>>> {};
struct Join : Infix<Sum, two<'+'>> {};
struct OrElse : Infix<Join, two<'?'>> {};

struct RawComparator : sor<two<'='>, Chars<"!=">, Chars<"<=">, Chars<">=">, one<'<', '>'>,
                           RawWord<"in">, seq<Word<"not">, RawWord<"in">>> {};
struct Comparison
    : Fold<
          Tag::kInfix, OrElse,
          opt<sor<seq<Symbol<RawComparator>, NeedOperand<OrElse>>,
                  Make<Tag::kIs, Word<"is">, Need<Either, "expected a pattern">>>,
              Need<not_at<RawComparator>, "comparisons cannot be chained; join them with `and`">>> {
};
struct Not : sor<Nested<Make<Tag::kNot, Word<"not">, NeedOperand<Not>>>, Comparison> {};
struct And : Fold<Tag::kAnd, Not, star<Word<"and">, NeedOperand<Not>>> {};
struct Expression : Fold<Tag::kOr, And, star<Word<"or">, NeedOperand<And>>> {};

}  // namespace graft::grammar
