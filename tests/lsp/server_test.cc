// The server as an editor meets it.
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include <gmock/gmock.h>

#include "formats/file.h"
#include "tests/lsp/editor.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using lsp::Dump;
using lsp::Framed;
using lsp::StringAt;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kFile[] = "a.graft";
constexpr char kWithModel[] = R"({"model": "m.graph"})";
constexpr char kExecute[] = "workspace/executeCommand";
constexpr char kModel[] = R"(target onnx
graph (x: f32[2, 3]) {
  a = Neg(Neg(Tanh(Neg(Neg(x)))))
  soft = Softmax(a, axis: 1)
  return soft
})";
constexpr char kSigns[] = "target onnx\nrule signs { Neg(Neg(v)) => v }\n";

// Returns the text after the first quick fix at `part`.
std::string Fixed(Editor& editor, const std::string& part) {
  const Json actions = editor.Ask("codeAction", kFile, part);
  return editor.Edited(kFile, actions.at(0).at("edit").at("changes").at(editor.Uri(kFile)));
}

std::string Hover(Editor& editor, const std::string& part) {
  return StringAt(editor.Ask("hover", kFile, part), "/contents/value");
}

std::vector<std::string> ModelLenses(Editor& editor) {
  std::vector<std::string> titles = editor.Lenses(kFile);
  std::erase_if(titles,
                [](const std::string& title) { return title == "verify" || title == "prove"; });
  return titles;
}

TEST(Server, UnderlinesErrorsAndLintsAndFixesThem) {
  Editor editor;
  editor.Start();
  editor.Open(kFile, "\xef\xbb\xbftarget onnx rule r { Add(x, y) /// 😀\r\n=> onnx.Rellu(x) }\r\n");
  EXPECT_THAT(editor.Problems(kFile, 1), ElementsAre(StartsWith("onnx.Rellu <- unknown")));
  EXPECT_THAT(Fixed(editor, "Rellu"), HasSubstr("=> onnx.Relu(x)"));
  editor.Replace(kFile, "Rellu", "Relu");
  EXPECT_THAT(Fixed(editor, "y"), HasSubstr("Add(x, _)"));
  EXPECT_THAT(editor.Problems(kFile, 1), ElementsAre(StartsWith("y <- `y` is never used")));
  editor.Notify("textDocument/didClose", editor.Place(kFile, ""));
  editor.Problems(kFile, 0);
}

TEST(Server, FollowsImportsOpenOrNot) {
  Editor editor;
  editor.Start();
  editor.folder.Write("lib/b.graft", "target onnx\nfn f(v) = rnak(v) == 2\n");
  editor.Open(kFile, "target onnx\nimport \"lib/b.graft\"\nrule r { Neg(x) where f(x) => x }\n");
  EXPECT_THAT(editor.Problems(kFile, 1),
              ElementsAre(AllOf(StartsWith("import \"lib/b.graft\" <- "), HasSubstr("rnak"))));
  editor.Open("lib/b.graft", "target onnx\nfn f(v) = rank(v) == 2\n");
  editor.Problems(kFile, 0);
  editor.Notify("textDocument/didClose", editor.Place("lib/b.graft", ""));
  editor.Problems(kFile, 1);
  editor.folder.Write("lib/b.graft", "target onnx\nfn f(v) = rank(v) == 2\n");
  const Json change = {{"uri", editor.Uri("lib/b.graft")}, {"type", 2}};
  editor.Notify("workspace/didChangeWatchedFiles", {{"changes", Json::array({change})}});
  editor.Problems(kFile, 0);
  EXPECT_EQ(editor.Ask("definition", kFile, "lib/").at(0)["uri"], editor.Uri("lib/b.graft"));
  EXPECT_EQ(editor.Ask("completion", kFile, "b.graft").at(0)["label"], "b.graft");
}

TEST(Server, ReadsNoPipe) {
  Editor editor;
  editor.Start(R"({"model": "pipe"})");
  ASSERT_EQ(mkfifo(editor.folder.Path("pipe").c_str(), 0600), 0);
  editor.Open(kFile, Cat("import \"pipe\"\n", kSigns));
  EXPECT_THAT(editor.Problems(kFile, 1), ElementsAre(HasSubstr("not a regular file")));
  EXPECT_THAT(ModelLenses(editor), ElementsAre(HasSubstr("not a regular file")));
}

TEST(Server, RenamesInFilesThatAreNotOpen) {
  Editor editor;
  editor.Start();
  editor.folder.Write("sub/user.graft", "import \"../a.graft\"\nfn g() = f()\n");
  editor.folder.Write("stranger.graft", "fn f() = 2\nfn g() = f()\n");
  editor.Open(kFile, "fn f() = 1\n");
  EXPECT_EQ(editor.Ask("references", kFile, "f()").size(), 2);
  Json params = editor.Place(kFile, "f()");
  params["newName"] = "one";
  const Json changes = editor.Request("textDocument/rename", params).at("changes");
  EXPECT_EQ(changes.size(), 2);
  EXPECT_TRUE(changes.contains(editor.Uri("sub/user.graft")));
}

TEST(Server, ShowsBuiltInFilesAsReadOnlyCopies) {
  Editor editor;
  editor.Start();
  editor.Open(kFile, "target onnx\ngroup g { merge_transposes }\n");
  const Json place = editor.Ask("definition", kFile, "merge_").at(0);
  const std::string path = StringAt(place, "/uri").substr(std::size("file://") - 1);
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(path).permissions() & perms::owner_write, perms::none);
  const std::string name = path.substr(editor.folder.Path("").size());
  editor.Open(name, editor.folder.Read(name));
  EXPECT_EQ(editor.TextIn(name, place["range"]), "merge_transposes");
  EXPECT_THAT(Dump(editor.Ask("definition", name, "Transpose(")), HasSubstr("/dialects/"));
  EXPECT_THAT(Dump(editor.Ask("prepareRename", name, "merge_transposes")), HasSubstr("built in"));
}

TEST(Server, ListsSymbolsAndFormats) {
  Editor editor;
  editor.Start("{}", R"({"textDocument": {"hover": {"contentFormat": ["markdown"]},
      "documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}})");
  editor.Open(kFile, "dialect d {\n  op M(x)\n}\n\n/// ``` <b>\nfn f( a )=a\n\nfn g() = 1\n");
  const Json symbols = editor.Ask("documentSymbol", kFile);
  EXPECT_EQ(symbols.size(), 3);
  EXPECT_EQ(symbols.at(0).at("children").at(0)["name"], "M");
  EXPECT_EQ(editor.Request("workspace/symbol", {{"query", "m"}}).at(0)["containerName"], "d");
  const Json edits = editor.Ask("formatting", kFile);
  EXPECT_EQ(editor.TextIn(kFile, edits.at(0)["range"]), "fn f( a )=a\n");
  EXPECT_EQ(edits.at(0)["newText"], "fn f(a) = a\n");
  EXPECT_EQ(Hover(editor, "f("), "````graft\n/// ``` <b>\nfn f( a )=a\n````");
  editor.Open("m.graph", "target onnx\ngraph (x: f32[2]) { y = }");
  EXPECT_THAT(editor.Problems("m.graph", 1), ElementsAre(StartsWith("} <- expected a value")));
}

TEST(Server, ShowsWhatRulesDoToTheModel) {
  Editor editor;
  editor.Start(kWithModel);
  editor.folder.Write("m.graph", kModel);
  editor.Open(kFile, Cat(kSigns, "rule first_axis { Softmax(t, axis: a) where a == 0 => t }\n"));
  EXPECT_THAT(ModelLenses(editor), ElementsAre("fires 2 times", "fires 0 times"));
  EXPECT_THAT(editor.Problems(kFile, 1),
              ElementsAre(StartsWith("a == 0 <- missed at Softmax `soft`")));
  EXPECT_THAT(Hover(editor, "v }"), AllOf(HasSubstr("first match"), HasSubstr("v: f32[2, 3]")));
  EXPECT_THAT(Hover(editor, "a =="), AllOf(HasSubstr("nearest miss"), HasSubstr("a = 1")));
  EXPECT_THAT(Hover(editor, "signs"), HasSubstr("fires 2 times"));
  EXPECT_THAT(
      Dump(editor.Request(kExecute, editor.CommandParams("graft.why", kFile, "first_axis"))),
      HasSubstr("does not fire"));

  editor.Replace(kFile, "a == 0", "a == 1");
  EXPECT_THAT(ModelLenses(editor), ElementsAre("fires 2 times", "fires 1 time"));
  editor.Replace(kFile, "a == 1", "b == 1");
  EXPECT_THAT(ModelLenses(editor), ElementsAre("fires 2 times", HasSubstr("error")));
  editor.Replace(kFile, "b == 1 => t }", "a == 1 => t }\npipeline default { phase signs }");
  EXPECT_THAT(ModelLenses(editor), ElementsAre("fires 2 times", StartsWith("would fire 1 time")));
}

TEST(Server, UnderlinesAMissWithinADefinitionOrWhereThatIsUsed) {
  Editor editor;
  editor.Start(kWithModel);
  editor.folder.Write("m.graph", kModel);
  editor.folder.Write("b.graft", "target onnx\npattern Far(x) = Softmax(x, axis: 0)\n");
  editor.Open(kFile,
              "target onnx\nimport \"b.graft\"\nrule far { Far(x) => x }\n"
              "pattern Near(x) = Tanh(Neg(Abs(x)))\nrule near { Near(x) => x }\n");
  EXPECT_THAT(editor.Problems(kFile, 2), ElementsAre(StartsWith("Far <- missed at Softmax"),
                                                     HasSubstr(" <- `near` missed at Tanh")));
  EXPECT_EQ(editor.diagnostics[editor.Uri(kFile)][0]["relatedInformation"][0]["location"]["uri"],
            editor.Uri("b.graft"));
}

TEST(Server, TellsOfRulesThatNeverEnd) {
  Editor editor;
  editor.Start(kWithModel);
  editor.folder.Write("m.graph", kModel);
  editor.Open(kFile, "target onnx\nrule a { Tanh(x) => Abs(x) }\nrule b { Abs(x) => Tanh(x) }\n");
  EXPECT_THAT(ModelLenses(editor).at(0), "would fire 1 time, but the run fails");
  EXPECT_THAT(editor.Problems(kFile, 2), Contains(StartsWith("target onnx <- on the model")));
}

TEST(Server, FollowsTheSettingsAndTheModelsFile) {
  Editor editor;
  editor.replies["workspace/configuration"] = Json::array({Json::parse(kWithModel)});
  editor.Start("{}",
               R"({"workspace": {"configuration": true, "codeLens": {"refreshSupport": true}}})");
  editor.Open(kFile, kSigns);
  editor.WaitUntil([&] { return !editor.heard["window/showMessage"].empty(); });
  EXPECT_THAT(ModelLenses(editor), ElementsAre(HasSubstr("m.graph")));
  EXPECT_THAT(editor.heard["workspace/codeLens/refresh"], Not(IsEmpty()));
  editor.folder.Write("m.graph", kModel);
  EXPECT_THAT(ModelLenses(editor), ElementsAre("fires 2 times"));

  editor.replies.clear();
  const auto configure = [&](const char* settings) {
    editor.Notify("workspace/didChangeConfiguration", {{"settings", Json::parse(settings)}});
  };
  editor.folder.Write("t.graph", "target tfl\ngraph (x: f32[2]) { return x }");
  configure(R"({"graft": {"model": "t.graph"}})");
  EXPECT_THAT(ModelLenses(editor), ElementsAre("the model is tfl"));
  configure(R"({"model": "m.graph", "assume": ["nonsense"]})");
  EXPECT_THAT(ModelLenses(editor), ElementsAre(HasSubstr("nonsense")));
  configure(R"({"graft": {"model": ""}})");
  EXPECT_THAT(ModelLenses(editor), IsEmpty());
}

TEST(Server, InsertsACounterexampleAsATestThatFailsUntilTheRuleIsMended) {
  Editor editor;
  editor.replies["workspace/applyEdit"] = {{"applied", true}};
  editor.Start();
  editor.Open(kFile, "target onnx\r\nrule r { Abs(x) => x }  // Wrong.\r\n");
  EXPECT_THAT(Dump(editor.Ask("codeAction", kFile, "rule")), HasSubstr("graft.verify"));
  editor.Request(kExecute, editor.CommandParams("graft.verify", kFile, "r"));
  EXPECT_THAT(editor.Problems(kFile, 1),
              ElementsAre(StartsWith("r <- verify r: refuted for onnx")));
  EXPECT_THAT(editor.Lenses(kFile), Contains("insert the counterexample as a test"));

  editor.Request(kExecute, editor.CommandParams("graft.insertCounterexample", kFile, "r"));
  const Json edit = editor.heard["workspace/applyEdit"].at(0)["edit"]["changes"][editor.Uri(kFile)];
  editor.Replace(kFile, editor.texts[kFile], editor.Edited(kFile, edit));
  EXPECT_THAT(editor.texts[kFile], HasSubstr("// Wrong.\r\n\r\ntest "));
  EXPECT_THAT(editor.Lenses(kFile), Not(Contains(HasSubstr("insert"))));
  const Json test = editor.Ask("codeLens", kFile).back()["command"];
  EXPECT_EQ(editor.Request(kExecute, test)["failed"], true);
  editor.Replace(kFile, "Abs(x) => x", "Abs(Abs(x)) => Abs(x)");
  editor.Request(kExecute, test);
  editor.Request(kExecute, editor.CommandParams("graft.verify", kFile, "r"));
  EXPECT_THAT(editor.Lenses(kFile),
              AllOf(Contains("test: passed"), Contains(StartsWith("verify: passed on"))));
}

TEST(Server, ProvesAndRefutes) {
  Editor editor;
  editor.Start();
  editor.Open(kFile, Cat(kSigns, "rule wrong { Abs(x) => x }\n"));
  EXPECT_THAT(Dump(editor.Request(kExecute, editor.CommandParams("graft.prove", kFile, "signs"))),
              HasSubstr("for all values"));
  editor.Request(kExecute, editor.CommandParams("graft.prove", kFile, "wrong"));
  EXPECT_THAT(editor.Lenses(kFile),
              ElementsAre("verify", "prove: proved within a bound", "verify",
                          "prove: refuted for onnx", "insert the counterexample as a test"));
}

class Plugin : public ::testing::Test {
 protected:
  // Opens a rule whose condition calls the plugin's hook of that name, with a test of it.
  void Open(const std::string& hook, const std::string& options = "{}") {
    editor_.Start(options, R"({"window": {"workDoneProgress": true}})");
    editor_.folder.Write("m.graph", kModel);
    editor_.Open(kFile,
                 Cat("target onnx\nextern fn ", hook, "(v: value) -> bool\n",
                     "rule r { Neg(x) where ", hook, "(x) => x }\n",
                     "test \"t\" { graph (x: f32[1]) { return Neg(x) } expect unchanged }\n"));
    editor_.Problems(kFile, 0);
  }
  int StartTest() {
    return editor_.Send(kExecute, editor_.CommandParams("graft.test", kFile, "\"t\""));
  }

  Editor editor_{{"--plugin", GRAFT_TEST_PLUGIN}};
};

TEST_F(Plugin, WorkThatNeverEndsHoldsUpNothingAndCanBeCancelled) {
  Open("hangs", kWithModel);
  const int hover = editor_.Send("textDocument/hover", editor_.Place(kFile, "x)"));
  const int lens = editor_.Send("codeLens/resolve", editor_.Ask("codeLens", kFile).at(0));
  const int test = StartTest();
  editor_.Replace(kFile, "rule r", "fn f() = g()\nrule r");
  editor_.Problems(kFile, 1);
  EXPECT_THAT(editor_.Ask("completion", kFile, "Neg"), Not(IsEmpty()));
  EXPECT_EQ(editor_.Ask("codeLens", kFile).back()["command"]["title"], "cancel test");
  for (const int id : {hover, lens, test}) {
    editor_.Notify("$/cancelRequest", {{"id", id}});
    EXPECT_EQ(At(editor_.Response(id), "/error/code"), -32800);
  }

  const int again = StartTest();
  editor_.WaitUntil([&] { return editor_.heard["$/progress"].size() == 3; });
  editor_.Notify("window/workDoneProgress/cancel",
                 {{"token", editor_.heard["$/progress"][2]["token"]}});
  EXPECT_EQ(At(editor_.Response(again), "/error/code"), -32800);
  const int last = StartTest();
  editor_.Request(kExecute, editor_.CommandParams("graft.cancel", kFile, "\"t\""));
  EXPECT_EQ(At(editor_.Response(last), "/error/code"), -32800);

  const std::vector<pid_t> children = editor_.Children();
  EXPECT_THAT(children, Not(IsEmpty()));
  EXPECT_EQ(editor_.Leave(), 1);
  for (const pid_t child : children) EXPECT_FALSE(std::filesystem::exists(Cat("/proc/", child)));
}

TEST_F(Plugin, ThatCrashesEndsOnlyItsJob) {
  Open("dies", kWithModel);
  EXPECT_THAT(ModelLenses(editor_), Contains(HasSubstr("cut short")));
  EXPECT_THAT(Dump(editor_.Response(StartTest())), HasSubstr("cut short"));
  EXPECT_THAT(Hover(editor_, "Neg"), HasSubstr("op Neg"));
}

TEST(Server, LoadsNoPluginThatSettingsName) {
  Editor editor;
  const Json settings = {{"plugin", GRAFT_TEST_PLUGIN},
                         {"plugins", Json::array({GRAFT_TEST_PLUGIN})}};
  editor.Start(Dump(settings));
  editor.Notify("workspace/didChangeConfiguration", {{"settings", {{"graft", settings}}}});
  editor.Open(kFile, "target onnx\nextern fn hangs(v: value) -> bool\n");
  EXPECT_THAT(editor.Problems(kFile, 1), ElementsAre(HasSubstr("registered no hook")));
}

TEST(Server, KeepsTheOrderOfItsLife) {
  Editor editor;
  const auto code = [&](const char* method) {
    return At(editor.Response(editor.Send(method, Json::object())), "/error/code");
  };
  EXPECT_EQ(code("shutdown"), -32002);
  editor.Start();
  EXPECT_EQ(code("initialize"), -32600);
  EXPECT_EQ(code("shutdown"), nullptr);
  EXPECT_EQ(code("workspace/symbol"), -32600);
  editor.Notify("exit", nullptr);
  EXPECT_EQ(editor.Leave(), 0);
}

TEST(Server, OutlivesMalformedMessages) {
  Editor editor;
  editor.Start(R"({"model": 7})", "[]");
  editor.Open(kFile, kSigns);
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  for (const std::string& bytes :
       {Framed("{"), Framed(""), Framed("7"), Framed("\"\xff\""), Framed(deep),
        Framed(Cat(R"({"method": "shutdown", "id": )", deep, '}')),
        std::string("Content-Length: -1\r\n\r\n"), std::string("Content-Type: x\r\n\r\n"),
        std::string("Content-Length: 99999999999999999999\r\n\r\n")}) {
    editor.Write(bytes);
    EXPECT_TRUE(editor.Response(nullptr).contains("error")) << bytes.substr(0, 40);
  }

  // Each field of well-formed parameters in turn gets each kind of wrong value.
  Json sound = editor.Place(kFile, "Neg");
  sound.update(editor.CommandParams("graft.cancel", kFile, "signs"));
  sound["textDocument"]["text"] = kSigns;
  sound["data"] = {{"uri", editor.Uri(kFile)}, {"rule", "signs"}};
  sound["contentChanges"].push_back({{"range", sound["range"]}, {"text", "Neg"}});
  for (const char* key : {"newName", "query", "id", "token", "settings", "changes", "event"})
    sound[key] = "a";
  for (const char* path : {"", "/textDocument", "/textDocument/uri", "/position", "/position/line",
                           "/range/end", "/arguments", "/data", "/contentChanges/0",
                           "/context/only", "/settings", "/id", "/changes", "/event"}) {
    for (const std::string& wrong :
         {std::string("null"), std::string("-1e300"), std::string("\"\""), std::string("{}"),
          deep.substr(150'000, 100'000)}) {
      Json marked = sound;
      marked[Json::json_pointer(path)] = "WRONG";
      std::string params = Dump(marked);
      params.replace(params.find("\"WRONG\""), std::size("WRONG") + 1, wrong);
      for (const char* method : {"textDocument/hover", "textDocument/rename",
                                 "textDocument/codeAction", kExecute, "codeLens/resolve"}) {
        editor.Write(
            Framed(Cat(R"({"id": "x", "method": ")", method, R"(", "params": )", params, '}')));
        EXPECT_THAT(Dump(editor.Response("x")), Not(HasSubstr("cut short"))) << method << path;
      }
      for (const char* method :
           {"textDocument/didOpen", "textDocument/didChange", "$/cancelRequest",
            "workspace/didChangeConfiguration", "workspace/didChangeWatchedFiles",
            "workspace/didChangeWorkspaceFolders"})
        editor.Write(Framed(Cat(R"({"method": ")", method, R"(", "params": )", params, '}')));
    }
  }
  editor.Open(kFile, kSigns);
  EXPECT_THAT(Hover(editor, "Neg"), HasSubstr("op Neg"));
}

TEST(Server, ServesEveryPrefixOfABuiltInFile) {
  Editor editor;
  editor.Start(kWithModel);
  editor.folder.Write("m.graph", kModel);
  const std::string whole(
      Must(MappedFile::Open(SourcePath("rules/onnx/empty_operands.graft")))->bytes());
  for (size_t size = 0; size <= whole.size(); ++size) {
    editor.Open(kFile, whole.substr(0, size));
    editor.WaitUntil([&] { return editor.diagnostics.contains(editor.Uri(kFile)); });
    if (whole[size] == '\n') editor.Lenses(kFile);  // That waits for the model.
    const Json all = {editor.diagnostics[editor.Uri(kFile)], editor.heard["window/showMessage"],
                      editor.Ask("formatting", kFile), editor.Ask("documentSymbol", kFile)};
    ASSERT_THAT(Dump(all), AllOf(Not(HasSubstr("cut short")), Not(HasSubstr("internal error"))))
        << size;
  }
}

}  // namespace
}  // namespace graft::testing
