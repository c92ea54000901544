add_library(fuzz_targets STATIC targets.cc)
target_link_libraries(fuzz_targets PUBLIC test_support)

add_executable(fuzz_test replay_test.cc)
target_link_libraries(fuzz_test fuzz_targets GTest::gtest_main)
add_test(NAME fuzz COMMAND fuzz_test --gtest_brief=1)

# It needs clang, and the flags of scripts/sanitize.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
target_link_libraries(fuzzer fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

foreach(target fuzz_targets fuzz_test fuzzer)
  target_precompile_headers(${target} REUSE_FROM test_support)
endforeach()

graft_verify_graphs_in_tests()
