add_executable(ralab-probe probe.c)
target_link_libraries(ralab-probe PRIVATE ralab_core)
set_target_properties(ralab-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
