#include <gmock/gmock.h>
#include <tao/pegtl/contrib/analyze.hpp>

#include "dsl/syntax/grammar_items.h"

namespace graft {
namespace {

// No rule can loop, or call itself, without consuming input.
TEST(Grammar, AlwaysMakesProgress) {
  EXPECT_EQ(tao::pegtl::analyze<grammar::RuleFile>(), 0);
  EXPECT_EQ(tao::pegtl::analyze<grammar::GraphFile>(), 0);
}

}  // namespace
}  // namespace graft
