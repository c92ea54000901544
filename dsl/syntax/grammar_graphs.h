// Graphs as text, in `.graph` files and in tests.
#pragma once

#include "dsl/syntax/grammar_tokens.h"

namespace graft::grammar {

struct RawValueName : sor<seq<not_at<RawWord<"return">>, identifier>, RawQuoted<'`'>> {};
struct ValueName : Leaf<Tag::kName, RawValueName> {};
struct NeedValueName : Need<ValueName, "expected a name"> {};
struct GraphNumber : sor<SignedNumber, Leaf<Tag::kNumber, RawWord<"nan">>> {};

struct Operand;
struct NeedValue : Need<Operand, "expected a value"> {};
struct NamedValue
    : Make<Tag::kNamed, at<RawValueName, Skip, one<':'>>, ValueName, Mark<":">, NeedValue> {};

struct Dims
    : Make<Tag::kDims, Mark<"[">, Commas<sor<Number, Symbol<one<'?'>>, ValueName>>, CloseBracket> {
};
struct Quantized
    : Make<Tag::kOptions, Word<"quantized">, Mark<"(">, Commas<NamedValue>, CloseParen> {};
struct Type : Make<Tag::kType, sor<seq<at<Word<"other">, one<'"'>>, Label, String>,
                                   seq<sor<Label, Symbol<one<'?'>>>, opt<Dims>, opt<Quantized>>>> {
};
struct OptionalType : opt<Mark<":">, Need<Type, "expected a type, such as `f32[2, 3]`">> {};

struct Data : Make<Tag::kData, OpenParen,
                   sor<seq<at<RawWord<"random">>, Label, opt<Number>>,
                       seq<at<RawWord<"base64">>, Label, NeedString>,
                       Commas<sor<GraphNumber, String, Keyword>>>,
                   CloseParen> {};
struct Tensor : Make<Tag::kTensor, at<identifier, Skip, one<'['>>, Type, Data> {};

struct OpaqueOp : Make<Tag::kOpaqueOp, String, Mark<".">, NeedString> {};
struct Node
    : Make<Tag::kCall, sor<Leaf<Tag::kName, identifier, opt<one<'.'>, identifier>>, OpaqueOp>,
           Mark<"(">, Commas<sor<NamedValue, Operand>>, CloseParen> {};
struct Graph;
struct Operand : Nested<sor<Graph, Tensor, Node, GraphNumber, String, Keyword,
                            Make<Tag::kOpaque, Word<"opaque">, String>, ValueName,
                            Make<Tag::kList, Mark<"[">, Commas<Operand>, CloseBracket>>> {};

struct Meta : Make<Tag::kMeta, Word<"meta">, String, NeedEquals, NeedString> {};
struct Result : Make<Tag::kTyped, ValueName, OptionalType> {};
struct Results
    : Make<Tag::kResults, Result, star<Mark<",">, Need<Result, "expected a name">>, NeedEquals> {};
struct Assign : Make<Tag::kAssign, not_at<RawWord<"return">>, sor<Node, seq<Results, NeedValue>>,
                     opt<Mark<"@">, NeedString>> {};
struct Port : Make<Tag::kPort, opt<at<Word<"hidden">, RawValueName>, Symbol<RawWord<"hidden">>>,
                   Operand, opt<Word<"as">, NeedValueName>, OptionalType> {};
struct Return : Make<Tag::kReturn, Word<"return">, Commas<Port>> {};
struct Body : Make<Tag::kBody, Mark<"{">, star<sor<Meta, Assign>>,
                   Need<Return, "expected `name = …` or `return`">,
                   Need<Mark<"}">, "expected `}` after the outputs">> {};

struct Input : Make<Tag::kTyped, ValueName, OptionalType,
                    opt<Equals, Need<Tensor, "expected a constant, such as `f32[2](1, 2)`">>> {};
struct Version : seq<opt<String>, NeedNumber> {};
struct Signature : seq<Make<Tag::kParameters, OpenParen, Commas<Input>, CloseParen>,
                       opt<Make<Tag::kVersions, Word<"opset">, list<Version, Mark<",">>>>,
                       Need<Body, "expected `{`">> {};
struct Graph : Make<Tag::kGraph, Word<"graph">, at<one<'(', '"'>>, opt<String>, Signature> {};
struct Function : Make<Tag::kGraph, Word<"function">,
                       Need<OpaqueOp, "expected `\"domain\".\"name\"`">, Signature> {};

struct GraphFile
    : seq<Skip, Need<Target, "expected `target` and a dialect">, Need<Graph, "expected `graph (`">,
          star<Function>, Need<eof, "expected `function` or the end of the file">> {};

}  // namespace graft::grammar
