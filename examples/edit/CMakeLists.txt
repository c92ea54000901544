cmake_minimum_required(VERSION 3.25)
project(edit CXX)

find_package(graft 0.1 REQUIRED)
add_executable(edit main.cc)
target_link_libraries(edit graft::graft)
