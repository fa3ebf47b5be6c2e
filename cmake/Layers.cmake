# A layer is a library whose sources can include only its own headers and those of earlier layers.
# The source tree is not on its include path: links to the headers that it may see are.
#
#   ralab_layer(NAME PATH...)
#
# A path is a folder with its last slash, or a pattern of files without their extension. Files that an earlier layer has
# taken are left out.
set(layer_links ${PROJECT_BINARY_DIR}/layers)
file(REMOVE_RECURSE ${layer_links})

function(ralab_layer name)
  set(files "")
  foreach(path ${ARGN})
    if(path MATCHES "/$")
      file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
        ${path}*.[ch] ${path}*.def)
    else()
      file(GLOB found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${path}.[ch])
    endif()
    list(APPEND files ${found})
  endforeach()
  list(REMOVE_ITEM files "" ${layered_files})
  set(layered_files ${layered_files} ${files} PARENT_SCOPE)

  foreach(file ${files})
    if(NOT file MATCHES "\\.c$")
      string(REGEX REPLACE "^src/(include/)?" "" included ${file})
      get_filename_component(folder ${layer_links}/${name}/${included} DIRECTORY)
      file(MAKE_DIRECTORY ${folder})
      file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${file} ${layer_links}/${name}/${included} SYMBOLIC)
    endif()
  endforeach()

  list(FILTER files INCLUDE REGEX "\\.c$")
  add_library(ralab_${name} OBJECT ${files})
  set(layer_includes ${layer_links}/${name} ${layer_includes})
  set(layer_includes ${layer_includes} PARENT_SCOPE)
  target_include_directories(ralab_${name} PRIVATE ${layer_includes})
  target_link_libraries(ralab_${name} PRIVATE ralab_libraries)
endfunction()
