# One target a folder, made of every .cc file in it.

# Parsing these takes half the time of most files, so it is done once.
set(GRAFT_COMMON_HEADERS <algorithm> <charconv> <cmath> <deque> <functional> <map> <memory>
    <optional> <span> <string> <vector> <absl/container/flat_hash_map.h>
    <absl/container/flat_hash_set.h> <absl/container/inlined_vector.h>
    <absl/container/node_hash_map.h> <absl/status/statusor.h>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/empty.cc CONTENT "")
add_library(graft_common_headers OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cc)
target_precompile_headers(graft_common_headers PRIVATE ${GRAFT_COMMON_HEADERS})
target_link_libraries(graft_common_headers PRIVATE absl::statusor)

# graft_folder(FOLDER [WITHOUT_SUBFOLDERS] [USES folders...]
#              [LIBRARIES libraries...] [PRIVATE libraries...])
# defines the library graft_FOLDER, with `_` for `/`. Its headers may use the LIBRARIES, and only
# its sources the PRIVATE ones.
function(graft_folder path)
  cmake_parse_arguments(ARG "WITHOUT_SUBFOLDERS" "" "USES;LIBRARIES;PRIVATE" ${ARGN})
  string(REPLACE "/" "_" folder ${path})
  list(TRANSFORM ARG_USES REPLACE "/" "_")
  list(TRANSFORM ARG_USES PREPEND graft_)
  if(ARG_WITHOUT_SUBFOLDERS)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path}/*.cc)
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path}/*.cc)
  endif()
  add_library(graft_${folder} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY GRAFT_FOLDERS ${folder})
  target_include_directories(graft_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(graft_${folder} PUBLIC ${ARG_USES} ${ARG_LIBRARIES} PRIVATE ${ARG_PRIVATE})
  target_precompile_headers(graft_${folder} REUSE_FROM graft_common_headers)

  # The program links every folder, which would hide a call into one that is not listed in USES.
  # Linking each folder whole, with only what it lists, makes such a call a build error.
  if(GRAFT_BUILD_TESTS)
    set(main ${PROJECT_BINARY_DIR}/link_check/main.cc)
    file(CONFIGURE OUTPUT ${main} CONTENT "int main() { return 0; }\n")
    add_executable(link_check_${folder} ${main})
    target_link_libraries(link_check_${folder} "$<LINK_LIBRARY:WHOLE_ARCHIVE,graft_${folder}>")
    set_target_properties(link_check_${folder} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/link_check)
  endif()
endfunction()

# graft_program(FOLDER NAME name FROM folder USES libraries...) defines a program, whose own
# sources are those of the folder after FROM.
function(graft_program folder)
  cmake_parse_arguments(ARG "" "NAME;FROM" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${ARG_FROM}/*.cc)
  add_executable(graft_${folder} ${sources})
  target_link_libraries(graft_${folder} PRIVATE ${ARG_USES})
  # That would give the libraries -fPIC and the program -fPIE, which cannot share those headers.
  if(NOT CMAKE_POSITION_INDEPENDENT_CODE)
    target_precompile_headers(graft_${folder} REUSE_FROM graft_common_headers)
  endif()
  set_target_properties(graft_${folder} PROPERTIES OUTPUT_NAME ${ARG_NAME})
endfunction()

# Defines graft_rules, which holds the text of every file in rules/ (see rules/embedded.h).
function(graft_embed_rules)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.graft)
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedRules.cmake)
  set(output ${PROJECT_BINARY_DIR}/generated/embedded_rules.cc)
  # The list is a dependency too, so that deleting a file embeds the rest again.
  set(listing ${PROJECT_BINARY_DIR}/generated/embedded_rules.txt)
  file(CONFIGURE OUTPUT ${listing} CONTENT "${files}")
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output} -P ${script}
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/rules/order.txt ${script} ${listing}
    COMMENT "Embedding the built-in rules")
  add_library(graft_rules STATIC ${output})
  target_include_directories(graft_rules PUBLIC ${PROJECT_SOURCE_DIR})
endfunction()
