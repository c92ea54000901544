cmake_minimum_required(VERSION 3.25)
project(hooks CXX)

find_package(graft 0.1 REQUIRED)

add_executable(lower lower.cc acme_hooks.cc)
target_link_libraries(lower graft::graft)

add_library(acme_hooks MODULE plugin.cc acme_hooks.cc)
target_link_libraries(acme_hooks graft::plugin)
