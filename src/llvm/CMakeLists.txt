# The plugin. It links no LLVM library: llc or clang supplies those symbols when it loads it.
include(CheckLanguage)
check_language(CXX)
if(NOT llvm_includes OR NOT CMAKE_CXX_COMPILER)
  message(STATUS "The LLVM plugin is left out: it needs LLVM ${RALAB_LLVM_MAJOR}'s headers and a C++ compiler")
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include_directories(SYSTEM ${llvm_includes})
# NDEBUG is for LLVM's inline functions, whose assertions would slow down every operand. It
# follows LLVM's own build, as some of its classes change with it.
add_compile_options(
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:${llvm_asserts}>>>:-DNDEBUG>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-semantic-interposition>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<STREQUAL:${llvm_has_rtti},NO>>:-fno-rtti>")

file(GLOB cxx_sources CONFIGURE_DEPENDS *.cpp forms/*.cpp)
file(GLOB audit_sources CONFIGURE_DEPENDS audit/*.cpp)
file(GLOB c_sources CONFIGURE_DEPENDS *.c)
add_library(ralab-llvm MODULE ${cxx_sources} ${c_sources})
target_link_libraries(ralab-llvm PRIVATE ralab_core)
# Parsing LLVM's headers is most of the work, so the C++ files are compiled in batches.
set_target_properties(ralab-llvm PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 10)
set_source_files_properties(${c_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A batch of its own, which sees none of the plugin's names.
add_library(ralab-audit OBJECT ${audit_sources})
target_include_directories(ralab-audit PRIVATE ..)
set_target_properties(ralab-audit PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(ralab-llvm PRIVATE ralab-audit)

# Never built: it gives clang-tidy and editors a compile command for each file by itself.
add_library(ralab-llvm-files OBJECT EXCLUDE_FROM_ALL ${cxx_sources} ${audit_sources})
target_link_libraries(ralab-llvm-files PRIVATE ralab_core)

add_subdirectory(meter)
