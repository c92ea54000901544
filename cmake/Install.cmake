# What `cmake --install` gives, and the packages that `cpack` makes of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS graft_library graft_plugin EXPORT graft-targets FILE_SET HEADERS
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(GRAFT_BUILD_PROGRAM)
  set_target_properties(graft_cli PROPERTIES EXPORT_NAME program)
  install(TARGETS graft_cli EXPORT graft-targets)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/graft)
set(config ${PROJECT_BINARY_DIR}/generated/graft-config)
configure_file(cmake/graft-config.cmake.in ${config}.cmake @ONLY)
write_basic_package_version_file(${config}-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${config}.cmake ${config}-version.cmake DESTINATION ${package})
install(EXPORT graft-targets NAMESPACE graft:: DESTINATION ${package})

# The library has the rules within it. These are for people to read and copy.
install(DIRECTORY rules DESTINATION ${CMAKE_INSTALL_DATADIR}/graft
        FILES_MATCHING PATTERN *.graft)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN build EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The graft authors")
  set(CPACK_PACKAGE_DESCRIPTION "A program and a C++ library that rewrite ONNX, TFLite, Circle and
GraphDef models, or a compiler's own graphs, by rules in a small pattern language.")
  set(CPACK_PACKAGE_FILE_NAME
      graft-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  # dpkg-shlibdeps adds what the program needs to what the headers and the archive do.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libabsl-dev, libflatbuffers-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libz3-4)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS graphviz)
  include(CPack)
endif()
