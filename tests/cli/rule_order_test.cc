// Ties between rules go by their order, so a rule that moves can change what models come out.
// rule_order.txt lists each dialect's built-in rules in that order. GRAFT_UPDATE=1 rewrites it.
#include <cstdlib>
#include <map>

#include <gmock/gmock.h>

#include "formats/file.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

TEST(BuiltInRules, KeepTheirOrder) {
  std::string found;
  for (const char* dialect : {"loco", "onnx", "tf", "tfl"}) {
    std::map<int, std::string> names;
    for (const Transform& transform : BuiltIns()->transforms) {
      const bool serves = transform.target == nullptr || transform.target->name == dialect;
      if (serves && transform.kind == Transform::Kind::kRule)
        names[transform.order] = transform.name;
    }
    for (const auto& [order, name] : names) Append(found, dialect, ' ', name, '\n');
  }
  const std::string path = SourcePath("tests/cli/rule_order.txt");
  if (std::getenv("GRAFT_UPDATE") != nullptr) {
    ASSERT_TRUE(WriteFile(path, found).ok());
  }
  EXPECT_EQ(std::string(Must(MappedFile::Open(path))->bytes()), found);
}

}  // namespace
}  // namespace graft::testing
