# Compiles text files into ralab_core, so that the program needs no files of its own at run time.
# `table` becomes an array of EmbeddedFile, named by `name_part` of each path: NAME or NAME_WE.
function(ralab_embed table name_part)
  file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path ${paths})
    get_filename_component(name ${path} ${name_part})
    file(READ ${path} text)
    string(REGEX REPLACE "([\\\\\"?])" "\\\\\\1" text "${text}")
    string(REPLACE "\n" "\\n\"\n\"" text "${text}")
    string(APPEND entries "{\"${name}\", \"${text}\"},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "support/embedded.h"
#pragma GCC diagnostic ignored "-Woverlength-strings"
const EmbeddedFile @table@[] = {
@entries@{0, 0}};
]])
  target_sources(ralab_core PRIVATE ${source})
endfunction()
