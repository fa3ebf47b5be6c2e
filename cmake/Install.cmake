# cmake --install, and the .deb.

set(plugin_folder ${CMAKE_INSTALL_LIBDIR}/ralab)
set(data_folder ${CMAKE_INSTALL_DATADIR}/ralab)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ralab)

foreach(generated man:ralab.1 bash:ralab.bash)
  string(REPLACE ":" ";" format_and_file ${generated})
  list(POP_FRONT format_and_file format file)
  add_custom_command(OUTPUT ${file} DEPENDS ralab
    COMMAND ralab help --format ${format} > ${file})
endforeach()
add_custom_command(OUTPUT ralab.1.gz DEPENDS ralab.1 COMMAND gzip -9nkf ralab.1)

# All that is installed, and so no tests.
add_custom_target(programs ALL DEPENDS ralab.1.gz ralab.bash)
add_dependencies(programs ralab libralab)

install(TARGETS ralab)
install(TARGETS libralab EXPORT ralab)
install(DIRECTORY src/include/ralab TYPE INCLUDE)
install(DIRECTORY ${RALAB_DATA_FOLDERS} examples plots DESTINATION ${data_folder}
  USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES ${PROJECT_BINARY_DIR}/ralab.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/ralab.bash RENAME ralab
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gnuplot-nox)
if(TARGET ralab-llvm)
  add_dependencies(programs ralab-llvm ralab-qemu)
  install(TARGETS ralab-llvm ralab-qemu LIBRARY DESTINATION ${plugin_folder})
  set(CPACK_DEBIAN_PACKAGE_DEPENDS llvm-${RALAB_LLVM_MAJOR})
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", clang-${RALAB_LLVM_MAJOR}")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "qemu-user, lld-${RALAB_LLVM_MAJOR}, libstdc++-12-dev-arm64-cross, \
libstdc++-12-dev-ppc64el-cross, libstdc++-12-dev-riscv64-cross")
else()
  # One from an earlier configuration would still be found, and no longer be rebuilt.
  file(REMOVE ${PROJECT_BINARY_DIR}/ralab-llvm.so)
endif()

include(CMakePackageConfigHelpers)
install(EXPORT ralab NAMESPACE ralab:: FILE ralab-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(ralab-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ralab-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
configure_file(cmake/ralab.pc.in ralab.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ralab.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ralab project")
set(CPACK_PACKAGE_DESCRIPTION
  "ralab runs register allocators, LLVM's among them, on real code, checks every
allocation, and counts what each copy, spill and constraint costs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
