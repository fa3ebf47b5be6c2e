# How everything is compiled and linked.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
# Assertions stay on: a broken invariant must not become a wrong result.
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla -Wpointer-arith
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wwrite-strings>"
  "$<$<COMPILE_LANGUAGE:C>:-Werror=implicit-function-declaration>"
  # Costs are compared and summed, and must come out the same on every processor.
  -ffp-contract=off
  -ffunction-sections)
add_link_options(LINKER:--gc-sections)

# Instrumented code makes gcc's warnings guess wrong.
if(RALAB_WERROR AND NOT RALAB_SANITIZE)
  add_compile_options(-Werror)
endif()

if(RALAB_SANITIZE)
  add_compile_options(-fsanitize=${RALAB_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${RALAB_SANITIZE})
endif()
