cmake_minimum_required(VERSION 3.25)

file(STRINGS include/graft/version.h graft_version REGEX "^#define GRAFT_VERSION_")
list(TRANSFORM graft_version REPLACE ".* " "")
list(JOIN graft_version . graft_version)
project(graft VERSION ${graft_version} LANGUAGES CXX
        DESCRIPTION "Rewrites machine-learning graphs by rules")

option(GRAFT_BUILD_PROGRAM "Build the program, beside the library" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_INSTALL "Add rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_WERROR "Treat warnings as errors" OFF)
if(GRAFT_BUILD_TESTS)
  set(GRAFT_BUILD_PROGRAM ON)
endif()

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
graft_folder(api USES graft_debug PRIVATE absl::cord ${CMAKE_DL_LIBS})
target_include_directories(graft_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
include(cmake/Library.cmake)

if(GRAFT_BUILD_PROGRAM)
  # Plugins take the whole public interface from the program.
  graft_program(cli NAME graft USES "$<LINK_LIBRARY:WHOLE_ARCHIVE,graft_api>" CLI11::CLI11
                nlohmann_json::nlohmann_json)
  target_link_options(graft_cli PRIVATE "LINKER:--export-dynamic-symbol=_ZN8graft_v1*"
                      "LINKER:--export-dynamic-symbol=_ZNK8graft_v1*")
  add_executable(graft::program ALIAS graft_cli)
endif()

if(GRAFT_INSTALL)
  include(cmake/Install.cmake)
endif()

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
