// What follows from syntax alone. A `$` in a text marks the cursor.
#include <absl/strings/ascii.h>
#include <gmock/gmock.h>

#include "driver/rules.h"
#include "tests/support/support.h"
#include "tools/lsp/analysis/problems.h"
#include "tools/lsp/language/completion.h"
#include "tools/lsp/language/descriptions.h"
#include "tools/lsp/language/references.h"

namespace graft::lsp {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kPath[] = "/nowhere/main.graft";

Workspace WorkspaceOf(std::string text, const std::string& library = "") {
  Workspace workspace = {StandardRequest({}).registry};
  const auto add = [&](const std::string& path, const std::string& content) {
    workspace.documents[path] = {path, path, 0, std::make_shared<const std::string>(content)};
  };
  std::erase(text, '$');
  add(kPath, text);
  add("/nowhere/library.graft", library);
  return workspace;
}

struct Cursor {
  explicit Cursor(const std::string& text, const std::string& library = "")
      : offset(text.find('$')), workspace(WorkspaceOf(text, library)) {}

  size_t offset;
  Workspace workspace;
  Project project{workspace};
  const File& file = *project.Open(kPath);
  Sight sight{project, file};
};

std::vector<std::string> Offered(const std::string& text) {
  const Cursor cursor(text);
  std::vector<std::string> labels;
  for (const Completion& item : CompletionsAt(cursor.sight, cursor.offset).items)
    labels.push_back(Cat(item.label, item.suffix));
  return labels;
}

std::string Described(const std::string& text) {
  const Cursor cursor(text);
  const std::optional<Mention> mention = MentionAt(cursor.sight, cursor.offset);
  return mention ? DeclarationsOf(cursor.sight, *mention) : "";
}

// Returns the active parameter of each signature.
std::vector<std::string> Active(const std::string& text) {
  const Cursor cursor(text);
  std::vector<std::string> active;
  for (const Signature& each : SignaturesAt(cursor.sight, cursor.offset)) {
    const auto [begin, end] = each.parameters.at(each.active);
    active.push_back(each.label.substr(begin, end - begin));
  }
  return active;
}

// Returns the main file after the renaming, or the reason why not.
std::string Renamed(const std::string& text, const std::string& name,
                    const std::string& library = "") {
  Cursor cursor(text, library);
  const auto places = PlacesToRename(cursor.project, cursor.file,
                                     MentionAt(cursor.sight, cursor.offset).value(), name);
  if (!places.ok()) return std::string(places.status().message());
  std::string renamed = cursor.file.text;
  for (size_t i = places->size(); i-- > 0;) {
    const Reference& place = (*places)[i];
    if (place.file == &cursor.file)
      renamed.replace(place.span.begin, place.span.text().size(), name);
  }
  return renamed;
}

TEST(Lines, CountUtf16AndEveryLineEnd) {
  const Lines lines("aé😀b\r\nc\rd\n");
  EXPECT_EQ(lines.PositionOf(7), (Position{0, 4}));
  EXPECT_EQ(lines.OffsetOf({0, 4}), 7);
  EXPECT_EQ(lines.OffsetOf({0, 3}), 3);  // Half a character is none.
  EXPECT_EQ(lines.OffsetOf({0, 99}), 8);
  EXPECT_EQ(lines.PositionOf(9), (Position{0, 5}));
  EXPECT_EQ(lines.PositionOf(10), (Position{1, 0}));
  EXPECT_EQ(lines.OffsetOf({2, 0}), 12);
  EXPECT_EQ(lines.OffsetOf({99, 0}), 14);
}

TEST(Paths, AreDecodedFromUris) {
  EXPECT_EQ(PathOf("file:///a%20b/%C3%A9%/./c%2Egraft"), "/a b/é%/c.graft");
  EXPECT_EQ(PathOf("file://localhost/a"), "/a");
  EXPECT_EQ(PathOf("untitled:1"), "untitled:1");
  EXPECT_EQ(*Workspace().UriOf("/a b/é#.graft"), "file:///a%20b/%C3%A9%23.graft");
}

TEST(Completion, FitsThePlace) {
  const std::string rule = "target tfl\nrule r {\n  ";
  EXPECT_THAT(Offered(rule + "Ma$"), AllOf(IsSupersetOf({"MaxPool2D", "Unary", "Scaled", "const"}),
                                           Not(Contains("Conv")), Not(Contains("rank"))));
  EXPECT_THAT(Offered(rule + "Conv2D(x, w, b, padding: SAME, $"),
              AllOf(Contains("stride_w: "), Not(Contains("padding: ")), Not(Contains("input: "))));
  EXPECT_THAT(Offered(rule + "Conv2D(x, padding: $"),
              AllOf(IsSupersetOf({"SAME", "VALID"}), Not(Contains("RELU")), Not(Contains("Relu"))));
  EXPECT_THAT(Offered(rule + "(Add | Mul)(x, y, $"), Contains(StartsWith("fused_activation")));
  EXPECT_THAT(Offered(rule + "n @ Conv2D(x, ..) where n.$"), Contains("padding"));
  EXPECT_THAT(Offered(rule + "n @ Conv2D(x, ..) => n(x, $"), Contains("padding: "));
  EXPECT_THAT(Offered(rule + "Relu(x) where range(x).$"), ElementsAre("min", "max"));
  EXPECT_THAT(Offered(rule + "Relu(x) => onnx.$"), Contains("Conv"));
  EXPECT_THAT(Offered(rule + "Relu(x) where x is $"), Not(Contains("rank")));
  EXPECT_THAT(Offered(rule + "Relu(x) where x is Abs(_) and $"), Contains("rank"));
  EXPECT_THAT(Offered(rule + "Relu(x)\n  wh$"), Contains("where"));
  EXPECT_THAT(Offered(rule + "Relu(x) where true for $"),
              ElementsAre("cost", "precision", "runtime"));
  EXPECT_THAT(Offered(rule + "Relu(x) where true for cost => $"), Contains("Relu"));
  EXPECT_THAT(Offered("target onnx\nrule r ($"), Contains("approximate"));
  EXPECT_THAT(Offered("target onnx\nrule r { Neg(x) => x }\nru$"), Contains("rule"));
  EXPECT_THAT(Offered("target onnx\nrule r { Neg(x) => x }\ngroup g { $"),
              IsSupersetOf({"r", "merge_transposes"}));
  EXPECT_THAT(Offered("target $"), IsSupersetOf({"onnx", "tfl", "any"}));
  EXPECT_THAT(Offered("target onnx\nbackend b extends $"), Contains("onnxruntime"));
  EXPECT_THAT(Offered("target onnx\nbackend b { allow $"), Contains("Conv"));
  EXPECT_THAT(Offered("target onnx\ntest \"t\" { graph (x: f32[2]) { y = Relu(x) z = Add($"),
              IsSupersetOf({"x", "y", "Relu"}));
  EXPECT_THAT(Offered("dialect d { enum E { A }\n op M(x; e: $"), IsSupersetOf({"E", "ints"}));
  EXPECT_THAT(Offered("dialect d { op M(x; k: int) { shape $"), IsSupersetOf({"x", "k", "rank"}));
}

TEST(Completion, HasTheNamesInScope) {
  const std::string rule = "target onnx\nrule a { Neg(other) => other }\nrule r { Add(x, const c) ";
  EXPECT_THAT(Offered(rule + "let [p, q] = [i for i in c] where $"),
              AllOf(IsSupersetOf({"x", "c", "p", "q", "is_float"}), Not(Contains("i")),
                    Not(Contains("other"))));
  EXPECT_THAT(Offered(rule + "where all([abs($) for item in c]) => x }"), Contains("item"));
  EXPECT_THAT(Offered("fn f(first, second) = $"), IsSupersetOf({"first", "second"}));
}

TEST(Completion, IsSilentInCommentsStringsAndNumbers) {
  for (const char* text : {"// Re$", "fn f() = \"Re$", "fn f() = 1.$", "rule $", "fn f() = 1e$"})
    EXPECT_THAT(Offered(text), IsEmpty()) << text;
}

TEST(Signatures, FollowPositionsAndLabels) {
  const std::string rule = "target onnx\nfn pair(a, b) = a\nrule r { ";
  EXPECT_THAT(Active(rule + "Conv(Relu(x), $"), ElementsAre(StartsWith("W:")));
  EXPECT_THAT(Active(rule + "Conv(x, w, strides: [1, $"), ElementsAre(StartsWith("strides:")));
  EXPECT_THAT(Active(rule + "Concat(a, b, $"), ElementsAre(HasSubstr("...")));
  EXPECT_THAT(Active(rule + "Relu(x) where pair(x, $"), ElementsAre("b"));
  EXPECT_THAT(Active(rule + "Relu(x) where permute([1, 2], $"), ElementsAre("p"));
  EXPECT_THAT(Active(rule + "Relu(x) $"), IsEmpty());
}

TEST(Descriptions, ShowDeclarations) {
  EXPECT_THAT(Described("target tfl\nrule r { $Conv2D(x, ..) => x }"),
              AllOf(HasSubstr("op Conv2D("), HasSubstr("enum Padding")));
  EXPECT_THAT(Described("target onnx, tfl\nrule r { $Relu(x) => x }"),
              AllOf(HasSubstr("// In onnx"), HasSubstr("// In tfl")));
  EXPECT_THAT(Described("target onnx\nrule r { n @ Softmax(x, ..) where n.$axis == 1 => x }"),
              HasSubstr("axis: axis("));
  EXPECT_THAT(Described("target onnx\nrule r { Softmax(x, $axis: 1) where"),
              HasSubstr("axis: axis("));
  EXPECT_THAT(Described("fn f(v) = $rank(v)"), HasSubstr("fn rank(v)"));
  EXPECT_EQ(Described("/// Mine.\nfn is_float(v) = true\nfn f(v) = $is_float(v)"),
            "/// Mine.\nfn is_float(v) = true\n");
}

TEST(Descriptions, CoverTheBuiltInFunctions) {
  std::vector<std::string> described;
  for (const BuiltInFunction& function : BuiltInFunctions()) described.emplace_back(function.name);
  std::vector<std::string> registered = {"has", "wrap"};
  for (const auto& [name, function] : testing::BuiltIns()->registry->functions()) {
    if (!absl::ascii_isalpha(name[0]) || name == "in" || name == "unary -") continue;
    registered.push_back(name);
    if (const BuiltInFunction* known = FindBuiltInFunction(name)) {
      EXPECT_EQ(SignatureOf(*known).parameters.size(), function.params.size()) << name;
    }
  }
  EXPECT_THAT(described, ::testing::UnorderedElementsAreArray(registered));
}

// The loader accepts these files, so a name that has no meaning here would be a disagreement.
TEST(Mentions, ResolveEveryNameOfTheBuiltInFiles) {
  const Workspace workspace;
  Project project(workspace);
  const auto is_predefined = [](std::string_view name) {
    for (int i = 0; i <= static_cast<int>(ArgKind::kOpaque); ++i) {
      if (name == ArgKindName(static_cast<ArgKind>(i))) return true;
    }
    const std::vector<std::string_view> words = {
        "_", "any", "axis", "axes", "output_count", "undeclared", "result"};
    return FindBuiltInFunction(name) != nullptr || DTypeNamed(name) ||
           std::ranges::count(words, name) > 0;
  };
  for (const File& file : Project::BuiltIns()) {
    const Sight sight(project, file);
    for (const Syntax& item : file.items()) {
      for (const Mention& mention : MentionsIn(sight, item)) {
        EXPECT_TRUE(!mention.symbols.empty() || mention.is_label ||
                    is_predefined(mention.span.text()))
            << mention.span.Location() << ": " << mention.span.text();
      }
    }
  }
}

TEST(Rename, KeepsToScopes) {
  EXPECT_EQ(Renamed("fn f(a) = [$b for b in a] ++ [b for b in a]", "c"),
            "fn f(a) = [c for c in a] ++ [b for b in a]");
  EXPECT_EQ(
      Renamed("target onnx rule r { Softmax(x, axis: $axis) => Softmax(x, axis: axis) }", "a"),
      "target onnx rule r { Softmax(x, axis: a) => Softmax(x, axis: a) }");
  EXPECT_EQ(Renamed("target onnx rule r { $rank @ Relu(x) | rank @ Abs(x) rank => rank(x) }", "n"),
            "target onnx rule r { n @ Relu(x) | n @ Abs(x) n => n(x) }");
  EXPECT_EQ(Renamed("fn f($shape) = shape(shape)", "v"), "fn f(v) = shape(v)");
  EXPECT_EQ(Renamed("target d dialect d { op M(x; $k: int) { requires k > 0 } }\n"
                    "rule r { n @ M(x, k: k) where n.k > k => x }",
                    "j"),
            "target d dialect d { op M(x; j: int) { requires j > 0 } }\n"
            "rule r { n @ M(x, j: k) where n.j > k => x }");
  EXPECT_EQ(Renamed("target onnx dialect $d { op M(x) } rule r { d.M(x) => x }", "chip"),
            "target onnx dialect chip { op M(x) } rule r { chip.M(x) => x }");
}

TEST(Rename, RefusesWhatMightChangeAMeaning) {
  EXPECT_THAT(Renamed("fn f($a, b) = a", "b"), HasSubstr("`b` is in use"));
  EXPECT_THAT(Renamed("fn $f(a) = rank(a)", "rank"), HasSubstr("`rank` is in use"));
  EXPECT_THAT(Renamed("import \"library.graft\" fn $f() = 1", "g", "fn g() = 2"),
              HasSubstr("in use"));
  EXPECT_THAT(Renamed("fn $f() = 1", "g", "import \"main.graft\" fn g() = 2"), HasSubstr("in use"));
  EXPECT_THAT(Renamed("fn f($a) = a", "where"), HasSubstr("cannot be a name"));
  EXPECT_THAT(Renamed("fn f($a) = a", "a b"), HasSubstr("cannot be a name"));
  EXPECT_THAT(Renamed("fn f($a) = a", "A"), HasSubstr("capital"));
  EXPECT_THAT(Renamed("fn f(a) = $is_float(a)", "g"), HasSubstr("built in"));
  EXPECT_THAT(Renamed("extern fn $f(v: value) -> bool", "g"), HasSubstr("registers"));
  EXPECT_THAT(Renamed("fn $f() = 1\nfn h() = f() +", "g"), HasSubstr("syntax error"));
}

class Prefixes : public ::testing::TestWithParam<const char*> {};

// Each prefix is what the file was while it was typed.
TEST_P(Prefixes, AreAllServed) {
  const auto whole = std::ranges::find(Project::BuiltIns(),
                                       Cat(kBuiltInFolder, "rules/", GetParam()), &File::path);
  ASSERT_NE(whole, Project::BuiltIns().end());
  for (size_t size = 0; size <= whole->text.size(); ++size) {
    Cursor cursor(whole->text.substr(0, size) + '$');
    ASSERT_LE(CompletionsAt(cursor.sight, size).replaced.begin, size);
    SignaturesAt(cursor.sight, size);
    if (const std::optional<Mention> mention = MentionAt(cursor.sight, size)) {
      DeclarationsOf(cursor.sight, *mention);
      ReferencesIn(cursor.project, cursor.file, mention->symbols);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(BuiltInFiles, Prefixes,
                         ::testing::Values("onnx/empty_operands.graft", "lib/shapes.graft",
                                           "dialects/tfl/control.graft", "pipelines/onnx.graft",
                                           "onnxruntime/backend.graft"));

}  // namespace
}  // namespace graft::lsp
