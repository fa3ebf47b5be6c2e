# The benchmarks' meter: a plugin of its own, compiled like the main one.
add_library(ralab-meter MODULE meter.cpp tally.cpp)
foreach(property PREFIX LIBRARY_OUTPUT_DIRECTORY CXX_STANDARD COMPILE_OPTIONS)
  get_target_property(value ralab-llvm ${property})
  set_target_properties(ralab-meter PROPERTIES ${property} "${value}")
endforeach()
target_include_directories(ralab-meter SYSTEM PRIVATE ${llvm_includes})
