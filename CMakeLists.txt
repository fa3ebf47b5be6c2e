cmake_minimum_required(VERSION 3.25)
project(ralab VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "A register allocator testbed that plugs into LLVM")

option(RALAB_LLVM "Build the LLVM plugin, if LLVM 22 is installed" ON)
option(RALAB_TESTS "Build the tests, which need Criterion" ON)
option(RALAB_WERROR "Treat compiler warnings as errors" OFF)
set(RALAB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)

find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.14)
find_library(GLPK_LIBRARY glpk REQUIRED)
find_path(GLPK_INCLUDE_DIR glpk.h REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/support/*.c src/target/*.c src/ir/*.c src/analysis/*.c constraints/*.c alloc/*.c
  src/gen/*.c src/explain/*.c src/report/*.c)
add_library(ralab_core STATIC ${core_sources})
target_include_directories(ralab_core PUBLIC . src src/include)
target_include_directories(ralab_core SYSTEM PUBLIC ${GLPK_INCLUDE_DIR})
target_link_libraries(ralab_core PUBLIC PkgConfig::jansson ${GLPK_LIBRARY} m ${CMAKE_DL_LIBS})

# Folders that the program reads at run time, through paths_data().
set(RALAB_DATA_FOLDERS corpus studies)

set(parts src/target src/report src/api src/host src/cli benchmarks)
# The plugin is loaded into an llc that has no sanitizer's runtime.
if(RALAB_LLVM AND NOT RALAB_SANITIZE)
  list(APPEND parts src/llvm)
endif()
if(RALAB_TESTS)
  enable_testing()
  list(APPEND parts tests)
endif()
foreach(part ${parts})
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()

include(cmake/Install.cmake)
