# Embeds builtin/*.json, so that the program needs no files of its own at run time.
file(GLOB descriptions CONFIGURE_DEPENDS builtin/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${descriptions})

set(entries "")
foreach(description ${descriptions})
  get_filename_component(name ${description} NAME_WE)
  file(READ ${description} text)
  string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  string(APPEND entries "{\"${name}\", \"${text}\"},\n")
endforeach()

set(source ${CMAKE_CURRENT_BINARY_DIR}/builtin.c)
file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "target/builtin.h"
#pragma GCC diagnostic ignored "-Woverlength-strings"
const BuiltinTarget builtin_targets[] = {
@entries@{0, 0}};
]])
target_sources(ralab_core PRIVATE ${source})
