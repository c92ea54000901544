cmake_minimum_required(VERSION 3.25)
project(graft VERSION 0.1.0 LANGUAGES CXX)

option(GRAFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_WERROR "Treat warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

graft_folder(engine USES absl::status absl::statusor absl::strings absl::flat_hash_map
             absl::flat_hash_set absl::inlined_vector absl::span)
graft_folder(dsl USES graft_engine PRIVATE taocpp::pegtl)
graft_folder(runtime USES graft_engine PRIVATE Eigen3::Eigen)
graft_folder(formats USES graft_engine PRIVATE nlohmann_json::nlohmann_json protozero
             flatbuffers::flatbuffers)
graft_embed_rules()
graft_folder(driver USES graft_dsl graft_runtime graft_formats PRIVATE graft_rules)
graft_folder(debug USES graft_driver)
graft_program(cli NAME graft USES graft_debug CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(graft_cli PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
