# Compiler settings: optimised by default, with ccache and mold 2 where they are installed.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

  find_program(GRAFT_CCACHE ccache)
  if(GRAFT_CCACHE)
    # Relative paths let two checkouts share the cache; the rest is for precompiled headers.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${GRAFT_CCACHE})
  endif()

  # Debian 12's mold 1.10 can lay out thread-local data so that a program does not start.
  execute_process(COMMAND mold --version OUTPUT_VARIABLE mold_version ERROR_QUIET)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=mold GRAFT_HAVE_MOLD)
  if(GRAFT_HAVE_MOLD AND NOT mold_version MATCHES "^mold 1\\.")
    add_link_options(-fuse-ld=mold)
  endif()
  add_link_options(-Wl,--as-needed)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD OFF)  # Files share the names of their local helpers.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ 12 raises these inside std::string and std::optional on correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(GRAFT_WERROR)
  add_compile_options(-Werror)
endif()
