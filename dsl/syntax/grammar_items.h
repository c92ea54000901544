// The items of a rule file, and dialect declarations.
#pragma once

#include "dsl/syntax/grammar_expressions.h"
#include "dsl/syntax/grammar_graphs.h"

namespace graft::grammar {

struct Option
    : Make<Tag::kNamed, Label,
           opt<Mark<":">, Need<sor<SignedNumber, String>, "expected a number or a string">>> {};
struct Options : Make<Tag::kOptions, Mark<"(">, Commas<Option>, CloseParen> {};
struct Ops : Make<Tag::kOps, Word<"ops">, NeedName, NeedEquals,
                  list<Need<Qualified, "expected an operator">, Mark<"|">>> {};

// ---- Dialects.

template <Text... Words>
using OneOf = seq<at<sor<RawWord<Words>...>>, Label>;

struct Bound : Make<Tag::kModifier, OneOf<"since", "until", "before">, NeedNumber> {};
struct Before : seq<Need<Word<"before">, "expected `before` and a version">, NeedNumber> {};
struct ArgModifier
    : sor<Bound, Make<Tag::kModifier, sor<OneOf<"explicit", "fused", "nonempty", "vector", "moved">,
                                          seq<OneOf<"attribute">, opt<String>, Before>,
                                          seq<OneOf<"default">, NeedExpression, Before>>>> {};
struct Kind : Make<Tag::kKind, NeedName, opt<Mark<"(">, NeedExpression, CloseParen>> {};
struct ArgName : seq<Label, opt<Optional>, opt<Ellipsis>> {};
struct ArgTail : seq<opt<Make<Tag::kDefault, Equals, NeedExpression>>, star<ArgModifier>> {};
struct TypeName : Make<Tag::kTypeSet, NeedName> {};
struct OperandDeclaration
    : Make<Tag::kArg, ArgName, opt<Mark<":">, TypeName>, opt<Word<"as">, Kind>, ArgTail> {};
struct ParameterDeclaration
    : Make<Tag::kArg, ArgName, Need<Mark<":">, "expected `:` and the parameter's kind">, Kind,
           ArgTail> {};
struct ResultDeclarations
    : Make<Tag::kResults, Mark<"->">,
           sor<seq<Mark<"(">,
                   Commas<Make<Tag::kArg, ArgName, opt<Mark<":">, TypeName>, star<Bound>>>,
                   CloseParen>,
               TypeName>> {};
struct Trait
    : sor<Bound, Make<Tag::kModifier,
                      OneOf<"commutative", "associative", "broadcasts", "moves_data", "identity",
                            "effects", "random", "stays_unfolded", "quantizes">>> {};
struct Types : Make<Tag::kTypes, Word<"types">, NeedName, NeedEquals, opt<Symbol<RawWord<"mixed">>>,
                    list<Make<Tag::kTypeSet, NeedName, star<Bound>>, Mark<"|">>,
                    opt<Symbol<RawWord<"mixed">>>> {};
struct Clause
    : Make<Tag::kClause,
           OneOf<"requires", "converts", "outputs", "dtype", "shape", "range", "means", "demands">,
           NeedExpression, star<Bound>> {};
struct QuantizedClause : Make<Tag::kClause, OneOf<"quantized">, NeedName,
                              Need<Word<"as">, "expected `as`">, NeedExpression> {};
struct Op : Make<Tag::kOp, Word<"op">, NeedName, OpenParen,
                 Make<Tag::kOperands, Commas<OperandDeclaration>>,
                 Make<Tag::kParameters, opt<Mark<";">, Commas<ParameterDeclaration>>>,
                 Need<Mark<")">, "expected `,`, `;` or `)`">, opt<ResultDeclarations>, star<Trait>,
                 opt<Mark<"{">, star<sor<Types, Clause, QuantizedClause>>,
                     Need<Mark<"}">,
                          "expected `types`, `requires`, `converts`, `outputs`, `dtype`, `shape`, "
                          "`range`, `means`, `quantized`, `demands` or `}`">>> {};
struct Enum : Make<Tag::kEnum, Word<"enum">, NeedName, OpenBrace,
                   Commas<Make<Tag::kNamed, Name, opt<Mark<"=>">, NeedName>>>,
                   Need<Mark<"}">, "expected `,` or `}`">> {};
struct Member
    : Need<sor<Op, Types, Enum, Ops>, "expected `op`, `ops`, `enum`, `types`, a trait or `}`"> {};
struct DialectEnd
    : sor<Mark<"}">,
          seq<eof, Recover<Part::kMember, Fail<"expected `}` at the end of the dialect">>>> {};
struct Dialect
    : Make<Tag::kDialect,
           sor<seq<Word<"dialect">, NeedName, Recover<Part::kDialectHead, opt<Options>, OpenBrace>>,
               seq<Word<"extend">, NeedName, Recover<Part::kDialectHead, OpenBrace>>>,
           until<DialectEnd, Recover<Part::kMember, Member>>> {};

// ---- Rules.

struct Where : Make<Tag::kWhere, Word<"where">, NeedExpression> {};
// What a condition or a function is there for. It is the last child of a kWhere or a kFunction.
struct Purpose
    : opt<Word<"for">, Need<Symbol<sor<RawWord<"cost">, RawWord<"precision">, RawWord<"runtime">>>,
                            "expected `cost`, `precision` or `runtime`">> {};
struct MarkedWhere : Make<Tag::kWhere, Word<"where">, NeedExpression, Purpose> {};
struct Let : Make<Tag::kLet, Word<"let">, NeedBinding, NeedEquals, NeedExpression> {};
struct RuleClause : sor<MarkedWhere, Let, Make<Tag::kAlso, Word<"also">, NeedPattern>> {};
struct Replace : Make<Tag::kReplace, opt<Name, opt<Mark<"[">, NeedNumber, CloseBracket>>,
                      Mark<"=>">, NeedExpression> {};
struct Rule : Make<Tag::kRule, Word<"rule">, NeedName, opt<Options>, OpenBrace, NeedPattern,
                   star<RuleClause>,
                   sor<plus<Replace>,
                       seq<at<one<'='>>,
                           Fail<"expected `=>` before a replacement, or `==` in a comparison">>,
                       Fail<"expected `where`, `let`, `also` or `=>`">>,
                   sor<Mark<"}">,
                       seq<at<sor<Word<"where">, Word<"let">, Word<"also">>>,
                           Fail<"clauses come before the replacements">>,
                       Fail<"expected `}` at the end of the rule">>> {};

struct Query : Make<Tag::kQuery, NeedPattern, star<RuleClause>, star<Replace>,
                    Need<eof, "expected `where`, `let` or `also`">> {};
struct QueryText : seq<Skip, Query> {};

struct Parameters : Make<Tag::kParameters, OpenParen, Commas<Name>, CloseParen> {};
struct PatternItem
    : Make<Tag::kPattern, Word<"pattern">, NeedName, Parameters, NeedEquals, NeedPattern> {};
struct FunctionItem
    : Make<Tag::kFunction, Word<"fn">, NeedName, Parameters, NeedEquals, NeedExpression, Purpose> {
};
struct Extern
    : Make<Tag::kExtern, Word<"extern">, Need<Word<"fn">, "expected `fn`">, NeedName,
           Make<Tag::kParameters, OpenParen,
                Commas<
                    Make<Tag::kNamed, Name, Need<Mark<":">, "expected `:` and a type">, NeedName>>,
                CloseParen>,
           Need<Mark<"->">, "expected `->` and the result's type">, NeedName> {};

// ---- Groups, pipelines and tests.

struct Members : seq<Need<Variable, "expected the name of a rule, a group or a pipeline">,
                     star<Mark<",">, not_at<Word<"phase">, identifier>, Variable>, opt<Mark<",">>> {
};
struct Cost : seq<Word<"keep">, Need<seq<Word<"if">, Word<"fewer">>, "expected `if fewer`">,
                  Need<Qualified, "expected an operator">> {};
struct PassItem : Make<Tag::kPass, Word<"pass">, NeedName,
                       opt<Equals, Need<Call, "expected a pass and its functions">>> {};
struct Group : Make<Tag::kGroup, Word<"group">, NeedName, OpenBrace,
                    Make<Tag::kPhase, Commas<Variable>>, Need<Mark<"}">, "expected `,` or `}`">> {};
struct Pipeline : Make<Tag::kPipeline, Word<"pipeline">, NeedName, OpenBrace,
                       star<Make<Tag::kPhase, Word<"phase">, Members, opt<Cost>>>,
                       Need<Mark<"}">, "expected `phase` or `}`">> {};
struct Test
    : Make<Tag::kTest, Word<"test">, NeedString, OpenBrace, opt<Target>,
           opt<Make<Tag::kPhase, Word<"apply">, Members>>,
           Need<Graph, "expected `apply` or `graph (`">, Need<Word<"expect">, "expected `expect`">,
           Need<sor<Word<"unchanged">, Body>, "expected `unchanged` or `{`">,
           Need<Mark<"}">, "expected `}` at the end of the test">> {};

// ---- Back ends.

struct BareOperator
    : seq<at<RawQualified, Skip, not_at<one<'(', '{', '@', '?', '*', '+'>>>, Qualified> {};
struct Allowed : Need<sor<BareOperator, PrefixPattern>, "expected an operator or a pattern"> {};
struct Allow : Make<Tag::kAllow, Word<"allow">, Make<Tag::kEither, list<Allowed, Mark<"|">>>,
                    star<sor<Where, Let>>, opt<Make<Tag::kCost, Word<"cost">, NeedExpression>>> {};
struct Tensors : Make<Tag::kTensors, Word<"tensors">, NeedName, Need<Where, "expected `where`">> {};
struct Run
    : Make<Tag::kRun, Word<"run">,
           list<Need<Make<Tag::kVariable, Name>, "expected the name of a pipeline">, Mark<",">>> {};
struct Extends : Make<Tag::kExtends, Word<"extends">, NeedName> {};
struct Lower : Make<Tag::kPhase, Word<"lower">,
                    list<Need<Make<Tag::kVariable, Name>, "expected the name of a rule or a group">,
                         Mark<",">>> {};
struct BackendItem
    : Make<Tag::kBackend, Word<"backend">, NeedName, opt<Extends>, OpenBrace,
           star<sor<Make<Tag::kOpset, Word<"opset">, NeedNumber>, Allow, Tensors, Lower, Run>>,
           Need<Mark<"}">, "expected `allow`, `tensors`, `lower`, `run`, `opset` or `}`">> {};

struct FileItem
    : Need<sor<Rule, Test, Target, Make<Tag::kImport, Word<"import">, NeedString>, PatternItem,
               FunctionItem, Extern, Ops, Group, Pipeline, PassItem, Dialect, BackendItem>,
           "expected `rule`, `pattern`, `fn`, `ops`, `group`, `pipeline`, `test`, "
           "`dialect`, `backend`, `import` or `target`"> {};
struct RuleFile : seq<Skip, until<eof, Recover<Part::kItem, FileItem>>> {};

}  // namespace graft::grammar
