# The plugin. It links no LLVM library: llc or clang supplies those symbols when it loads it.
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --version --includedir --has-rtti
    OUTPUT_VARIABLE llvm_facts OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" llvm_facts "${llvm_facts}")
  list(POP_FRONT llvm_facts llvm_version llvm_includes llvm_has_rtti)
endif()
include(CheckLanguage)
check_language(CXX)
if(NOT llvm_version MATCHES "^22\\." OR NOT CMAKE_CXX_COMPILER
   OR NOT EXISTS ${llvm_includes}/llvm/CodeGen/MachineFunction.h)
  message(STATUS "The LLVM plugin is left out: it needs LLVM 22's headers and a C++ compiler")
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

file(GLOB plugin_sources CONFIGURE_DEPENDS *.cpp *.c)
add_library(ralab-llvm MODULE ${plugin_sources})
set_target_properties(ralab-llvm PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  CXX_STANDARD 17
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(ralab-llvm SYSTEM PRIVATE ${llvm_includes})
# NDEBUG is for LLVM's inline functions, whose assertions would double the time spent reading.
target_compile_options(ralab-llvm PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-DNDEBUG;-fno-exceptions;-fno-semantic-interposition>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<STREQUAL:${llvm_has_rtti},NO>>:-fno-rtti>")
target_link_libraries(ralab-llvm PRIVATE ralab_core)

add_subdirectory(meter)
