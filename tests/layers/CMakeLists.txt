add_test(NAME layers COMMAND ${PROJECT_SOURCE_DIR}/tools/check_layers.sh)
add_test(NAME layers.rejects COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rejects.sh)
set_tests_properties(layers layers.rejects PROPERTIES LABELS layers)
