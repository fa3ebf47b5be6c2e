add_library(libralab SHARED)
target_link_libraries(libralab PRIVATE ralab_core)
target_include_directories(libralab INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libralab PROPERTIES OUTPUT_NAME ralab EXPORT_NAME ralab LINKER_LANGUAGE C
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The examples, as build/examples/chaitin_briggs.so and build/examples/score.
add_library(chaitin_briggs MODULE ${PROJECT_SOURCE_DIR}/examples/chaitin_briggs.c)
target_include_directories(chaitin_briggs PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
add_executable(score ${PROJECT_SOURCE_DIR}/examples/score.c)
target_link_libraries(score PRIVATE libralab)
set_target_properties(chaitin_briggs score PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
