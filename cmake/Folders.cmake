# One target a folder, made of every .cc file in it.

# graft_folder(FOLDER USES libraries... [PRIVATE libraries...]) defines the library graft_FOLDER.
function(graft_folder folder)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  add_library(graft_${folder} STATIC ${sources})
  target_include_directories(graft_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(graft_${folder} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})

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

# graft_program(FOLDER NAME name USES libraries...) defines a program.
function(graft_program folder)
  cmake_parse_arguments(ARG "" "NAME" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  add_executable(graft_${folder} ${sources})
  target_link_libraries(graft_${folder} PRIVATE ${ARG_USES})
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
    DEPENDS ${files} ${script} ${listing}
    COMMENT "Embedding the built-in rules")
  add_library(graft_rules STATIC ${output})
  target_include_directories(graft_rules PUBLIC ${PROJECT_SOURCE_DIR})
endfunction()
