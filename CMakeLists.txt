cmake_minimum_required(VERSION 3.25)
project(ralab VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/support/*.c src/target/*.c src/ir/*.c src/analysis/*.c constraints/*.c alloc/*.c
  src/report/*.c)
add_library(ralab_core STATIC ${core_sources})
target_include_directories(ralab_core PUBLIC . src src/include)
target_link_libraries(ralab_core PUBLIC jansson glpk m ${CMAKE_DL_LIBS})

foreach(part src/target src/cli src/llvm tests benchmarks)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
