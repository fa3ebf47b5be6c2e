file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM cli_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(ralab_cli STATIC ${cli_sources})
target_link_libraries(ralab_cli PUBLIC ralab_core :libstdc++.so.6) # for its demangler

add_executable(ralab main.c)
target_link_libraries(ralab PRIVATE ralab_cli)
set_target_properties(ralab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Paths are relative to the program, so that an installed tree can be moved.
file(RELATIVE_PATH to_plugin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/ralab)
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/ralab)
target_compile_definitions(ralab_cli PUBLIC RALAB_VERSION="${PROJECT_VERSION}"
  LLVM_MAJOR="${RALAB_LLVM_MAJOR}" ${llvm_tool_definitions}
  PRIVATE INSTALLED_PLUGIN_FOLDER="${to_plugin}" INSTALLED_DATA_FOLDER="${to_data}")

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/data)
foreach(folder ${RALAB_DATA_FOLDERS})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/data/${folder} SYMBOLIC)
endforeach()
