# `run` links these with libFuzzer. They are compiled here so that they are kept building and linted.
add_library(reader_fuzz_targets OBJECT text.c target.c)
target_link_libraries(reader_fuzz_targets PRIVATE ralab_core)
