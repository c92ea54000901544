# Built only when it is asked for by name, as scripts/bench does.
find_package(benchmark QUIET CONFIG)
if(benchmark_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(graft_bench EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(graft_bench graft_driver benchmark::benchmark_main)
  target_precompile_headers(graft_bench REUSE_FROM graft_common_headers)
endif()
