# unit/NAME.c is the program and test unit.NAME; cli/test_NAME.{py,sh} is the test cli.NAME.
# Any other folder with a CMakeLists.txt adds its own tests.

pkg_check_modules(criterion IMPORTED_TARGET criterion>=2.4)
# The distribution's interpreter is the one that has the distribution's jsonschema.
find_program(RALAB_PYTHON python3 HINTS /usr/bin)
if(NOT criterion_FOUND OR NOT RALAB_PYTHON)
  message(STATUS "No tests: they need Criterion and Python 3")
  return()
endif()

set(test_environment
  RALAB=${PROJECT_BINARY_DIR}/ralab
  RALAB_BUILD=${PROJECT_BINARY_DIR}
  PYTHONDONTWRITEBYTECODE=1)

function(ralab_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${llvm_tool_links}
    FAIL_REGULAR_EXPRESSION "Tested: 0 ;Ran 0 tests")
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
# The rules for the exec mask need no LLVM, and are tested without it too.
list(APPEND support_sources ../src/llvm/exec_mask.c ../src/llvm/bypasses.c ../src/llvm/bypass_edges.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC ralab_cli PkgConfig::criterion)
# Criterion finds tests in sections that nothing refers to.
target_link_options(test_support INTERFACE LINKER:--no-gc-sections)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_sources})
  cmake_path(GET source STEM name)
  add_executable(unit.${name} ${source})
  target_link_libraries(unit.${name} PRIVATE test_support)
  # Criterion's macros expand to code that these warnings reject, and that is slow to optimize.
  target_compile_options(unit.${name} PRIVATE -Wno-missing-prototypes -Wno-shadow
    -Wno-write-strings -Wno-format-zero-length -O1)
  ralab_add_test(unit.${name} unit.${name} --jobs 1 --color=never)
endforeach()

file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py cli/test_*.sh)
foreach(script ${command_tests})
  cmake_path(GET script STEM stem)
  string(REGEX REPLACE "^test_" "cli." name ${stem})
  if(script MATCHES "\\.py$")
    ralab_add_test(${name} ${RALAB_PYTHON} -m unittest discover -v -s tests/cli -p ${stem}.py)
  else()
    ralab_add_test(${name} bash ${script})
  endif()
endforeach()

file(GLOB other_suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${other_suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
