# The program, in three folders:
#
#   common/   Flags, files and printing.
#   run/      apply, match, why, test, check, verify, prove and circle2circle.
#   inspect/  The commands that look inside models and rules, through tools/.
#
# The first two are a host like any other. Beside include/ they are compiled against a tree of
# links, which has just themselves and some plumbing that knows nothing of graphs or rules.
set(view ${CMAKE_CURRENT_BINARY_DIR}/view)
file(REMOVE_RECURSE ${view})
foreach(path cli/common cli/run engine/base formats/file.h dsl/syntax/excerpt.h)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${view}/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${view}/${path} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS common/*.cc run/*.cc)
add_library(graft_cli_public OBJECT ${sources})
target_include_directories(graft_cli_public PRIVATE ${view})
target_link_libraries(graft_cli_public PRIVATE graft::plugin CLI11::CLI11
                      nlohmann_json::nlohmann_json)
target_precompile_headers(graft_cli_public REUSE_FROM graft_common_headers)
