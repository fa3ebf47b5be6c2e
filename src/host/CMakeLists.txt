# Objects, as the API's are: ralab_run is here, and every program that carries the API exports it.
file(GLOB host_sources CONFIGURE_DEPENDS *.c)
add_library(ralab_host OBJECT ${host_sources})
target_include_directories(ralab_host PRIVATE $<TARGET_PROPERTY:ralab_core,INCLUDE_DIRECTORIES>)
target_sources(ralab_core INTERFACE $<TARGET_OBJECTS:ralab_host>)
