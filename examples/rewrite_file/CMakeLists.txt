cmake_minimum_required(VERSION 3.25)
project(rewrite_file CXX)

find_package(graft 0.1 REQUIRED)
add_executable(rewrite_file main.cc)
target_link_libraries(rewrite_file graft::graft)
