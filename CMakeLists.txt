cmake_minimum_required(VERSION 3.25)

file(STRINGS include/graft/version.h graft_version REGEX "^#define GRAFT_VERSION_")
list(TRANSFORM graft_version REPLACE ".* " "")
list(JOIN graft_version . graft_version)
# The same objects serve the program and the Python package, which is a shared library.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_CXX_FLAGS_INIT "-fPIC -fno-semantic-interposition")
endif()
project(graft VERSION ${graft_version} LANGUAGES CXX
        DESCRIPTION "Rewrites machine-learning graphs by rules")

option(GRAFT_BUILD_PROGRAM "Build the program, beside the library" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_PYTHON "Build the Python extension, as pyproject.toml does" OFF)
option(GRAFT_INSTALL "Add rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_WERROR "Treat warnings as errors" OFF)
if(GRAFT_BUILD_TESTS OR GRAFT_BUILD_PYTHON)
  set(GRAFT_BUILD_PROGRAM ON)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

# Each folder may call only those that it lists, and those that they list.
graft_folder(engine/base LIBRARIES absl::status absl::statusor absl::strings absl::flat_hash_map
             absl::flat_hash_set absl::inlined_vector absl::span)
graft_folder(engine/ir USES engine/base)
graft_folder(engine/program USES engine/ir)
graft_folder(engine/analysis USES engine/program)
graft_folder(engine/eval USES engine/analysis)
graft_folder(engine/match USES engine/eval)
graft_folder(engine/run USES engine/match)

graft_folder(dsl/syntax USES engine/program PRIVATE taocpp::pegtl)
graft_folder(dsl/graph USES dsl/syntax engine/eval)
graft_folder(dsl/sema USES dsl/graph engine/match)

graft_folder(runtime USES engine/run PRIVATE Eigen3::Eigen)
graft_folder(formats WITHOUT_SUBFOLDERS USES engine/eval)
graft_folder(formats/protobuf USES formats PRIVATE protozero)
graft_folder(formats/onnx USES formats/protobuf PRIVATE protozero)
graft_folder(formats/graphdef USES formats/protobuf PRIVATE protozero)
graft_folder(formats/tflite USES formats PRIVATE flatbuffers::flatbuffers)
graft_folder(formats/json USES formats PRIVATE nlohmann_json::nlohmann_json)
graft_folder(formats/text USES formats dsl/graph)
graft_folder(formats/table USES formats/onnx formats/graphdef formats/tflite formats/json
             formats/text)
graft_embed_rules()
graft_folder(driver USES dsl/sema runtime formats/table PRIVATE graft_rules)

graft_folder(tools/describe USES formats/table)
graft_folder(tools/draw USES tools/describe)
graft_folder(tools/diff USES tools/draw)
graft_folder(tools/extract USES formats/table)
graft_folder(tools/lint USES dsl/sema engine/run)
graft_folder(tools/compare USES driver)
graft_folder(tools/explain USES driver tools/draw)
graft_folder(tools/query USES tools/explain)
graft_folder(tools/step USES tools/compare tools/explain)
graft_folder(tools/test USES tools/compare)
graft_folder(tools/verify USES tools/test)
graft_folder(tools/prove USES tools/verify PRIVATE ${CMAKE_DL_LIBS})
add_library(graft_tools INTERFACE)
target_link_libraries(graft_tools INTERFACE graft_tools_diff graft_tools_extract graft_tools_lint
                      graft_tools_prove graft_tools_query graft_tools_step graft_tools_test graft_tools_verify)

graft_folder(api USES tools PRIVATE absl::cord nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(graft_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
include(cmake/Library.cmake)

if(GRAFT_BUILD_PROGRAM)
  # The language server comes after the library's archive, and so stays out of it.
  graft_folder(tools/lsp USES tools/explain tools/lint tools/prove tools/test
               PRIVATE nlohmann_json::nlohmann_json)
  add_subdirectory(cli)
  # Plugins take the whole public interface from the program.
  graft_program(cli NAME graft FROM cli/inspect USES graft_cli_public graft_tools_lsp
                "$<LINK_LIBRARY:WHOLE_ARCHIVE,graft_api>" nlohmann_json::nlohmann_json)
  target_link_options(graft_cli PRIVATE "LINKER:--export-dynamic-symbol=_ZN8graft_v1*"
                      "LINKER:--export-dynamic-symbol=_ZNK8graft_v1*")
  graft_take_in_abseil(graft_cli)
  add_executable(graft::program ALIAS graft_cli)
endif()

if(GRAFT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(GRAFT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
