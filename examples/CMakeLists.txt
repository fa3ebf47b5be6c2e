# Builds the examples against an installed ralab. Copy this folder to start a project of your own.
cmake_minimum_required(VERSION 3.16)
project(ralab_examples LANGUAGES C)
find_package(ralab REQUIRED)

add_library(chaitin_briggs MODULE chaitin_briggs.c)
set_target_properties(chaitin_briggs PROPERTIES PREFIX "")
target_link_libraries(chaitin_briggs PRIVATE ralab::ralab)

add_executable(score score.c)
target_link_libraries(score PRIVATE ralab::ralab)
