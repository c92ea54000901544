// No flag writes over a command's other files, and `-` is standard input or output.
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/npy.h"
#include "tests/formats/onnx_models.h"
#include "tests/support/folder.h"

namespace graft::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Json = nlohmann::json;

class Files : public ::testing::Test {
 protected:
  Files() {
    WriteExternal("in.onnx", "weights.bin");
    folder_.Write("in.graph", "target onnx graph (x: f32[2]) { y = Neg(Neg(Abs(x))) return y }");
    folder_.Write("rules/my.graft", R"(target onnx import "../more.graft")");
    folder_.Write("more.graft", "target onnx rule twice { Neg(Neg(x)) => x }");
    EXPECT_TRUE(WriteNpy(Tensor::Zeros(DType::kF32, {2}), folder_.Path("x.npy")).ok());
  }

  void WriteExternal(std::string_view model, std::string_view data) {
    folder_.Write(data, onnx::RawFloats({1, 2}));
    folder_.Write(model, onnx::ModelXy(onnx::Op("Add", {"x", "w"}, {"y"}) +
                                       onnx::Initializer(onnx::ExternalVector("w", 2, data))));
  }

  std::map<std::string, std::string> Contents() const {
    std::map<std::string, std::string> contents;
    for (const std::string& name : folder_.Names())
      contents[name] = fs::exists(folder_.Path(name)) ? folder_.Read(name) : "";
    return contents;
  }

  // Returns the error of a line that must fail and leave every file as it was.
  std::string Refusal(const std::string& line) {
    const auto before = Contents();
    const RunResult run = folder_.Shell(line);
    EXPECT_EQ(run.exit, 2) << line;
    EXPECT_EQ(Contents(), before) << line;
    return run.err;
  }

  // Returns the standard output of a line that must succeed.
  std::string Output(const std::string& line) {
    const RunResult run = folder_.Shell(line);
    EXPECT_EQ(run.exit, 0) << line << '\n' << run.err;
    return run.out;
  }

  Folder folder_;
};

TEST_F(Files, AReportOrTraceReplacesNothingOfTheRun) {
  const std::map<std::string, std::string> errors = {
      {"in.onnx", "would replace the model"},
      {"weights.bin", "would replace the model's external data"},
      {"out.onnx", "would replace the file of -o"},
      {"out.onnx.data", "is where the external data of out.onnx go"},
      {"out.onnx.1.data", "is where the external data of out.onnx go"},
      {"rules/my.graft", "would replace a rule file"},
      {"more.graft", "would replace a rule file"},
      {"x.npy", "would replace an array of --input"}};
  const std::string apply =
      "graft apply in.onnx -o out.onnx --rules rules --check --input x=x.npy ";
  for (const char* flag : {"--report ", "--trace "}) {
    for (const auto& [name, error] : errors)
      EXPECT_THAT(Refusal(Cat(apply, flag, name)), HasSubstr(Cat(flag, name, ' ', error)));
  }
  EXPECT_THAT(Refusal(apply + "--report a --trace a"), HasSubstr("the file of --report"));
}

TEST_F(Files, LinksAndOtherSpellingsDoNotHideAFile) {
  fs::create_symlink("in.onnx", folder_.Path("soft"));
  fs::create_hard_link(folder_.Path("weights.bin"), folder_.Path("hard"));
  fs::create_symlink("out.onnx", folder_.Path("dangling"));
  fs::create_directory_symlink("..", folder_.Path("rules/up"));
  for (const char* name : {"soft", "hard", "dangling", "./out.onnx", "rules/../out.onnx",
                           "rules/up/out.onnx", "rules/up/out.onnx.data", "\"$PWD\"/out.onnx"})
    Refusal(Cat("graft apply in.onnx -o out.onnx --report ", name));
  Refusal("graft apply - -o out.graph --report in.graph < in.graph");
  Refusal("graft apply in.graph -o - >> in.graph");
}

TEST_F(Files, TheOutputThatIsThereKeepsItsData) {
  WriteExternal("out.onnx", "old.bin");
  EXPECT_THAT(Refusal("graft apply in.onnx -o out.onnx --trace old.bin"),
              HasSubstr("would replace the external data of out.onnx"));
}

TEST_F(Files, NoOtherCommandReplacesWhatItReads) {
  fs::create_symlink("in.graph", folder_.Path("link.dot"));
  folder_.Write("found/wrong.onnx/test.graft", "target onnx rule wrong { Abs(x) => x }");
  for (const char* line :
       {"apply in.graph --rules rules -o more.graft", "extract in.onnx --at y -o in.onnx",
        "extract in.onnx --at y -o weights.bin", "extract in.graph --at y -o link.dot",
        "extract in.graph --at y --rules rules -o more.graft", "show in.graph --picture link.dot",
        "match in.graph -e 'Abs(x)' --picture link.dot", "why no_ops in.graph --picture link.dot",
        "diff in.onnx in.graph --picture link.dot", "bisect in.graph --picture link.dot",
        "step in.graph --do next --picture link.dot", "step in.graph --do 'write in.graph'",
        "step in.graph --do next --do 'picture link.dot'",
        "verify found/wrong.onnx/test.graft --save found"})
    EXPECT_THAT(Refusal(Cat("graft ", line)), HasSubstr("would replace")) << line;
}

TEST_F(Files, AModelMayStillBeRewrittenInPlaceAndDevicesShared) {
  Output("graft apply in.graph -o ./in.graph --report /dev/null --trace /dev/null");
  EXPECT_THAT(folder_.Read("in.graph"), HasSubstr("y = Abs(x)"));
  Output(
      "graft apply in.onnx -o in.onnx --report r.json && graft apply in.onnx -o in.onnx --report "
      "r.json");
}

TEST_F(Files, StandardOutputHoldsTheFileAlone) {
  Output("graft apply in.graph -o out.graph");
  for (const char* ending : {"-", "/dev/stdout", "/dev/fd/1", "- | cat", "- --json"}) {
    const RunResult run = folder_.Shell(Cat("graft apply in.graph -o ", ending));
    EXPECT_EQ(run.out, folder_.Read("out.graph")) << ending;
    EXPECT_THAT(run.err, HasSubstr("cancel_negations"));
  }
  EXPECT_EQ(Json::parse(Output("graft apply in.graph -o out.graph --report -"))["nodes_after"], 1);
  EXPECT_THAT(Output("graft apply in.graph -o out.graph --trace - | graft show -"),
              HasSubstr("\nend: 1 node"));
  EXPECT_THAT(Output("graft extract in.onnx --at y -o - | graft show -"),
              HasSubstr("Add(x, f32[2](1, 2))"));
  EXPECT_THAT(Output("graft extract in.graph --at y --rule -o -"),
              AllOf(StartsWith("target onnx"), EndsWith("}\n")));
  EXPECT_THAT(Output("graft match in.graph -e 'Abs(x)' --picture -"),
              AllOf(StartsWith("digraph"), EndsWith("}\n")));
  EXPECT_FALSE(fs::exists(folder_.Path("-")));
}

TEST_F(Files, StandardInputCanBeReadAsOftenAsACommandNeeds) {
  const auto piped = [this](const char* line) {
    return Output(Cat("cat in.graph | graft ", line));
  };
  EXPECT_THAT(piped("apply - -o out.graph --check"), HasSubstr("the results agree"));
  EXPECT_THAT(piped("bisect -"), HasSubstr("the results agree after 1 rewrite"));
  EXPECT_THAT(piped("step - --do next --do show"), HasSubstr("y = Abs(x)"));
  EXPECT_THAT(piped("diff - in.graph"), HasSubstr("the same structure"));
  EXPECT_EQ(piped("match - -e 'Neg(x)' --count"), "2\n");
  EXPECT_THAT(piped("why twice - --rules more.graft"), HasSubstr("fires once"));
  EXPECT_THAT(Output("cat x.npy | graft apply in.graph -o out.graph --check --input x=-"),
              HasSubstr("agree on 1 set"));
  EXPECT_THAT(Output("cat more.graft | graft apply in.graph -o out.graph --rules -"),
              HasSubstr("1  twice"));
  EXPECT_THAT(Output("cat more.graft | graft check -"), HasSubstr("no errors in 1 rule"));
  folder_.Write("tfl.graph", "target tfl graph (x: f32[2]) { y = Abs(x) return y }");
  EXPECT_THAT(Output("cat tfl.graph | graft circle2circle - -"), HasSubstr("Abs(x)"));
}

TEST_F(Files, TheStandardStreamsMayBeASocket) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  const std::string model = folder_.Read("in.graph");
  ASSERT_EQ(write(ends[0], model.data(), model.size()), std::ssize(model));
  shutdown(ends[0], SHUT_WR);
  Output(Cat("graft apply - -o - <&", ends[1], " >&", ends[1]));
  close(ends[1]);
  std::string reply(1000, '\0');
  EXPECT_GT(read(ends[0], reply.data(), reply.size()), 0);
  EXPECT_THAT(reply, HasSubstr("y = Abs(x)"));
  close(ends[0]);
}

TEST_F(Files, AStreamHasOneUse) {
  for (const char* line : {"apply - -o out.graph --rules -", "diff - -", "step -"})
    EXPECT_THAT(Refusal(Cat("graft ", line, " < in.graph")), HasSubstr("cannot give both")) << line;
  EXPECT_THAT(Refusal("graft apply in.graph -o - --trace /dev/stdout"),
              HasSubstr("cannot both write to standard output"));
  EXPECT_THAT(Refusal("graft step in.graph --do 'write -'"), HasSubstr("name a file"));
  EXPECT_THAT(Refusal("graft verify more.graft --save -"), HasSubstr("writes a folder"));
  EXPECT_THAT(Refusal("graft test - --update < more.graft"), HasSubstr("cannot take `-`"));
  EXPECT_THAT(Refusal("graft show - < in.onnx"),
              AllOf(HasSubstr("standard input: "), HasSubstr("must be loaded by path")));
}

TEST_F(Files, CompletionTakesADashForAFileAndReadsNothing) {
  EXPECT_EQ(Output("graft completion --line 'graft apply - --rules - --only twic' < more.graft"),
            "");
  EXPECT_EQ(Output("graft completion --line 'graft apply - --allow'"), "--allow-unchecked\n");
}

}  // namespace
}  // namespace graft::testing
