# The plugin for qemu-user, which supplies the symbols of its interface when it loads it.
add_library(ralab-qemu MODULE plugin.c)
target_include_directories(ralab-qemu PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(ralab-qemu PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
