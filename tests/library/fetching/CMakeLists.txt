# A host that builds graft from its sources. scripts/check-embedding uses it.
cmake_minimum_required(VERSION 3.25)
project(host CXX)

include(FetchContent)
FetchContent_Declare(graft GIT_REPOSITORY ${GRAFT_URL} GIT_TAG ${GRAFT_TAG})
FetchContent_MakeAvailable(graft)

add_executable(rewrite_file ${graft_SOURCE_DIR}/examples/rewrite_file/main.cc)
target_link_libraries(rewrite_file graft::graft)

find_package(Threads REQUIRED)
add_executable(threads ${graft_SOURCE_DIR}/tests/library/threads.cc)
target_link_libraries(threads graft::graft Threads::Threads)

# As a Python extension would take it in.
add_library(surface SHARED ${graft_SOURCE_DIR}/tests/library/surface.cc)
target_link_libraries(surface PRIVATE graft::graft)

if(TARGET test_support OR TARGET api_test)
  message(FATAL_ERROR "graft has added its tests")
endif()
