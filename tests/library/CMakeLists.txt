# The library as other projects use it: through graft::graft and the public headers alone.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
find_package(Threads REQUIRED)
foreach(program surface threads)
  add_executable(${program} ${program}.cc)
  target_link_libraries(${program} graft::graft Threads::Threads)
  add_test(NAME library_${program} COMMAND ${program})
endforeach()
# Each public header compiles alone.
add_dependencies(surface graft_library_verify_interface_header_sets)

add_test(NAME library_guide COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-guide)
add_test(NAME library_installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed ${PROJECT_BINARY_DIR})
set_tests_properties(library_installed PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
if(NOT GRAFT_INSTALL)
  set_tests_properties(library_installed PROPERTIES DISABLED ON)
endif()

# Runs the commands of the README in `source`, with `built` as its build folder.
function(graft_readme_test name source built)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run-readme
           $<TARGET_FILE_DIR:graft_cli> ${source} ${built})
endfunction()

# Plugins that fail, each in its own way.
foreach(fault failing_hook other_version missing_symbol throws no_plugin)
  add_library(${fault} MODULE plugins/faulty.cc)
  string(TOUPPER ${fault} macro)
  target_compile_definitions(${fault} PRIVATE ${macro})
  target_link_libraries(${fault} graft::plugin)
endforeach()
graft_readme_test(library_plugins ${CMAKE_CURRENT_SOURCE_DIR}/plugins ${CMAKE_CURRENT_BINARY_DIR})

# The examples are projects of their own, whose find_package(graft) here finds this build.
file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/graft-config.cmake CONTENT "")
file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/graft-config-version.cmake
     CONTENT "set(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
foreach(example rewrite_file hooks edit host_ir npu)
  set(source ${PROJECT_SOURCE_DIR}/examples/${example})
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples/${example})
  if(EXISTS ${source}/CMakeLists.txt)
    add_subdirectory(${source} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endif()
  graft_readme_test(example_${example} ${source} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

graft_verify_graphs_in_tests()
