include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
ralab_embed(report_assets NAME ${PROJECT_SOURCE_DIR}/plots/*.gp view/*.html view/*.css view/*.js)
