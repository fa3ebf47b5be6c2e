include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
ralab_embed(builtin_targets NAME_WE builtin/*.json)
