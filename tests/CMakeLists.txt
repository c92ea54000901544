# One test program a folder, made of every .cc file in it. Tests are not optimised, to build fast.
add_compile_options(-O0)

# Every run in every test verifies its graph after each rewrite. Each folder calls this last.
function(graft_verify_graphs_in_tests)
  get_property(tests DIRECTORY PROPERTY TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT GRAFT_VERIFY_GRAPHS=1)
endfunction()

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC graft_tools GTest::gmock)
# Only these files know paths, so that checkouts share the compiler's cache for the rest.
set_source_files_properties(support/support.cc support/folder.cc PROPERTIES COMPILE_DEFINITIONS
  "GRAFT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";GRAFT_PROGRAM=\"$<TARGET_FILE:graft_cli>\"")
target_precompile_headers(test_support PRIVATE ${GRAFT_COMMON_HEADERS} <gmock/gmock.h> <random>)

foreach(folder engine dsl runtime formats tools api cli compat lsp)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test test_support GTest::gtest_main protozero
                          nlohmann_json::nlohmann_json)
    target_precompile_headers(${folder}_test REUSE_FROM test_support)
    add_dependencies(${folder}_test graft_cli)
    add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  endif()
endforeach()

target_link_libraries(api_test graft_api)
target_link_libraries(lsp_test graft_tools_lsp)
add_library(unruly_plugin MODULE lsp/plugin/unruly.cc)
target_link_libraries(unruly_plugin graft::plugin)
add_dependencies(lsp_test unruly_plugin)
set_source_files_properties(lsp/editor.cc PROPERTIES COMPILE_DEFINITIONS
  "GRAFT_PROGRAM=\"$<TARGET_FILE:graft_cli>\"")
set_source_files_properties(lsp/server_test.cc PROPERTIES COMPILE_DEFINITIONS
  "GRAFT_TEST_PLUGIN=\"$<TARGET_FILE:unruly_plugin>\"")
add_subdirectory(fuzz)
add_subdirectory(library)

add_library(inject_faults MODULE faults/inject.cc)
add_dependencies(formats_test inject_faults)
set_source_files_properties(formats/faults_test.cc PROPERTIES COMPILE_DEFINITIONS
  "GRAFT_FAULT_LIBRARY=\"$<TARGET_FILE:inject_faults>\"")

graft_verify_graphs_in_tests()
