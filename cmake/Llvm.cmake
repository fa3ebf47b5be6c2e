# Finds the LLVM that the plugin is built against, and the tools that go with it.
#
# It asks llvm-config, as LLVM's own CMake package also demands the libraries that LLVM links, none
# of which a plugin needs.
set(LLVM_DIR "" CACHE PATH
  "The LLVM to use: its prefix, its build folder, or lib/cmake/llvm in either (default: the system's)")

if(LLVM_DIR)
  file(REAL_PATH ${LLVM_DIR} llvm_folder)
  find_program(llvm_config llvm-config NO_CACHE NO_DEFAULT_PATH
    PATHS ${llvm_folder}/bin ${llvm_folder}/../../../bin)
else()
  find_program(llvm_config NAMES llvm-config-${RALAB_LLVM_MAJOR} llvm-config NO_CACHE)
endif()
if(llvm_config)
  execute_process(
    COMMAND ${llvm_config} --version --bindir --includedir --obj-root --has-rtti --assertion-mode
    OUTPUT_VARIABLE llvm_facts OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ";" llvm_facts "${llvm_facts}")
  list(POP_FRONT llvm_facts
    llvm_version llvm_tools llvm_headers llvm_root llvm_has_rtti llvm_asserts)
endif()

if(llvm_version MATCHES "^${RALAB_LLVM_MAJOR}\\."
   AND EXISTS ${llvm_headers}/llvm/CodeGen/MachineFunction.h)
  # A build folder has the generated headers, and its source tree the others.
  set(llvm_includes ${llvm_headers} ${llvm_root}/include)
  list(REMOVE_DUPLICATES llvm_includes)
elseif(LLVM_DIR AND llvm_version)
  message(FATAL_ERROR "LLVM_DIR names LLVM ${llvm_version} with headers in ${llvm_headers}, "
    "but the plugin needs LLVM ${RALAB_LLVM_MAJOR} and its headers")
elseif(LLVM_DIR)
  message(FATAL_ERROR "LLVM_DIR is ${LLVM_DIR}, where no LLVM has a bin/llvm-config that runs")
endif()

# Programs get each tool's name as LLVM_TOOL_LLC and so on. Tests and scripts call it by Debian's
# name, with this folder first on their PATH. A tool that LLVM_DIR lacks is the system's.
set(llvm_tool_links ${PROJECT_BINARY_DIR}/llvm-tools)
file(REMOVE_RECURSE ${llvm_tool_links})
file(MAKE_DIRECTORY ${llvm_tool_links})
foreach(tool llc opt clang ld.lld FileCheck llvm-as llvm-dwarfdump llvm-extract llvm-link llvm-nm
    llvm-objdump llvm-profdata llvm-reduce)
  set(command ${tool}-${RALAB_LLVM_MAJOR})
  if(LLVM_DIR AND EXISTS ${llvm_tools}/${tool})
    file(CREATE_LINK ${llvm_tools}/${tool} ${llvm_tool_links}/${command} SYMBOLIC)
    set(command ${llvm_tools}/${tool})
  endif()
  string(REGEX REPLACE "^llvm-" "" macro ${tool})
  string(MAKE_C_IDENTIFIER ${macro} macro)
  string(TOUPPER ${macro} macro)
  list(APPEND llvm_tool_definitions LLVM_TOOL_${macro}="${command}")
endforeach()
