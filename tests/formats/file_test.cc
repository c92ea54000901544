#include "formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include <gmock/gmock.h>

#include "tests/support/folder.h"

namespace graft {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(MappedFile, NamesWhatItCannotRead) {
  const testing::Folder folder;
  folder.Write("sub/empty", "");
  EXPECT_EQ(MappedFile::Open(folder.Path("sub/empty")).value()->bytes(), "");
  EXPECT_THAT(MappedFile::Open(folder.Path("sub")).status().ToString(),
              HasSubstr("sub: Is a directory"));
  EXPECT_THAT(MappedFile::Open(folder.Path("gone")).status().ToString(),
              HasSubstr("gone: No such file"));
}

TEST(MappedFile, OutlivesItsReplacement) {
  const testing::Folder folder;
  const std::string path = folder.Write("file", "before");
  const auto file = MappedFile::Open(path).value();
  ASSERT_TRUE(WriteFile(path, "after").ok());
  EXPECT_EQ(file->bytes(), "before");
  EXPECT_EQ(folder.Read("file"), "after");
}

TEST(OutputFile, LeavesNoTraceUnlessCommitted) {
  const testing::Folder folder;
  const std::string path = folder.Write("file", "before");
  ASSERT_TRUE(OutputFile::Create(path).value()->Write(std::string(1 << 20, 'x')).ok());
  EXPECT_THAT(folder.Names(), ElementsAre("file"));
  EXPECT_EQ(folder.Read("file"), "before");
  EXPECT_THAT(WriteFile(path + "/below", "").ToString(), HasSubstr("file/below"));
}

TEST(OutputFile, KeepsSmallAndLargePiecesInOrder) {
  const testing::Folder folder;
  const std::string large(1 << 20, 'x');
  const auto file = OutputFile::Create(folder.Path("file")).value();
  ASSERT_TRUE(file->Write("a").ok() && file->Write(large).ok() && file->Write("z").ok());
  ASSERT_TRUE(file->Commit().ok());
  EXPECT_TRUE(folder.Read("file") == "a" + large + "z");
}

TEST(OutputFile, KeepsTheModeAndALink) {
  const testing::Folder folder;
  const std::string path = folder.Write("file", "before");
  fs::permissions(path, fs::perms{0640});
  fs::create_symlink(path, folder.Path("link"));
  ASSERT_TRUE(WriteFile(folder.Path("link"), "after").ok());
  EXPECT_EQ(folder.Read("file"), "after");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
}

TEST(OutputFile, WritesIntoAPipe) {
  const testing::Folder folder;
  const std::string path = folder.Path("pipe");
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  ASSERT_TRUE(WriteFile(path, "through").ok());
  char received[8] = {};
  EXPECT_EQ(read(reader, received, sizeof received), 7);
  EXPECT_STREQ(received, "through");
  close(reader);
}

}  // namespace
}  // namespace graft
