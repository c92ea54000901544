cmake_minimum_required(VERSION 3.25)
project(host_ir CXX)

find_package(graft 0.1 REQUIRED)
add_executable(host_ir main.cc)
target_link_libraries(host_ir graft::graft)
