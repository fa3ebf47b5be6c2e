cmake_minimum_required(VERSION 3.25)
project(ralab VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "A register allocator testbed that plugs into LLVM")

file(STRINGS .llvm-version RALAB_LLVM_MAJOR)
option(RALAB_LLVM "Build the LLVM plugin, if LLVM ${RALAB_LLVM_MAJOR} is installed" ON)
option(RALAB_TESTS "Build the tests, which need Criterion" ON)
option(RALAB_WERROR "Treat compiler warnings as errors" OFF)
set(RALAB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Llvm.cmake)

find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.14)
find_library(GLPK_LIBRARY glpk REQUIRED)
find_path(GLPK_INCLUDE_DIR glpk.h REQUIRED)

add_library(ralab_libraries INTERFACE)
target_include_directories(ralab_libraries SYSTEM INTERFACE ${GLPK_INCLUDE_DIR})
target_link_libraries(ralab_libraries INTERFACE
  PkgConfig::jansson ${GLPK_LIBRARY} m ${CMAKE_DL_LIBS})

include(cmake/Layers.cmake)
ralab_layer(support src/support/)
ralab_layer(target src/target/)
ralab_layer(ir src/ir/)
ralab_layer(checker constraints/check/ constraints/checker constraints/edit constraints/violation)
ralab_layer(analysis src/analysis/)
ralab_layer(constraints constraints/)
ralab_layer(interfaces alloc/allocator alloc/parameters alloc/placement alloc/residency
  alloc/stages alloc/shared/)
ralab_layer(stages alloc/forms/ alloc/spill/ alloc/exact/ alloc/legalize/ alloc/realize/
  alloc/segments/ alloc/coalesce/ alloc/improve/ alloc/webs/ alloc/postpone/ alloc/pipeline)
ralab_layer(assigners alloc/greedy/ alloc/linear_scan/ alloc/graph_colouring/
  alloc/ssa/ alloc/recipes)
foreach(part solver model cuts round)
  ralab_layer(ilp_${part} alloc/ilp/${part}/)
endforeach()
ralab_layer(allocators alloc/)
ralab_layer(gen src/gen/)
ralab_layer(explain src/explain/)
ralab_layer(report src/report/)
ralab_layer(api src/include/ src/api/)
ralab_layer(host src/host/)

# What the command, the plugin and the tests build on.
add_library(ralab_core STATIC)
target_include_directories(ralab_core PUBLIC . src src/include)
target_link_libraries(ralab_core PUBLIC ralab_libraries)
foreach(layer support target ir checker analysis constraints interfaces stages assigners
    ilp_solver ilp_model ilp_cuts ilp_round allocators gen explain report)
  target_sources(ralab_core PRIVATE $<TARGET_OBJECTS:ralab_${layer}>)
endforeach()
# Every program that can load a user's allocator carries the whole API and exports it. The allocator
# then needs no library of its own, and always works on its host's version of the handles.
target_sources(ralab_core INTERFACE $<TARGET_OBJECTS:ralab_api> $<TARGET_OBJECTS:ralab_host>)
target_link_options(ralab_core INTERFACE LINKER:--export-dynamic-symbol=ralab_*)

# Folders that the program reads at run time, through paths_data().
set(RALAB_DATA_FOLDERS corpus studies)

set(parts src/target src/report src/api src/cli benchmarks)
# The plugins are loaded into an llc and a qemu that have no sanitizer's runtime.
if(RALAB_LLVM AND NOT RALAB_SANITIZE)
  list(APPEND parts src/llvm src/qemu)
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
