# What other projects link: graft::graft, the library, and graft::plugin, its headers alone.

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/graft/*.h)

# One archive of all the folders' objects, so that a host sees nothing of how they are divided.
set(objects "")
set(needed "")
get_property(folders GLOBAL PROPERTY GRAFT_FOLDERS)
foreach(folder rules ${folders})
  list(APPEND objects $<TARGET_OBJECTS:graft_${folder}>)
  get_property(libraries TARGET graft_${folder} PROPERTY LINK_LIBRARIES)
  list(APPEND needed ${libraries})
endforeach()
list(FILTER needed INCLUDE REGEX "^absl::")  # But for FlatBuffers, the others are headers alone.
# Debian's static FlatBuffers cannot go into a host's shared library.
set(graft_flatbuffers flatbuffers::flatbuffers)
if(TARGET flatbuffers::flatbuffers_shared)
  set(graft_flatbuffers flatbuffers::flatbuffers_shared)
endif()
add_library(graft_library STATIC ${objects})
target_sources(graft_library PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include
               FILES ${headers})
target_compile_features(graft_library PUBLIC cxx_std_20)
target_link_libraries(graft_library PUBLIC absl::statusor
                      PRIVATE ${needed} ${graft_flatbuffers} ${CMAKE_DL_LIBS})
set_target_properties(graft_library PROPERTIES OUTPUT_NAME graft EXPORT_NAME graft
                      LINKER_LANGUAGE CXX VERIFY_INTERFACE_HEADER_SETS ${GRAFT_BUILD_TESTS})
add_library(graft::graft ALIAS graft_library)

add_library(graft_plugin INTERFACE)
target_include_directories(graft_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(graft_plugin INTERFACE cxx_std_20)
target_link_libraries(graft_plugin INTERFACE absl::statusor)
set_target_properties(graft_plugin PROPERTIES EXPORT_NAME plugin)
add_library(graft::plugin ALIAS graft_plugin)
