zesim_gtest(topology_test SOURCES reader_test.cpp release_test.cpp writer_test.cpp
  LIBRARIES zesim_topology LABELS sanitize)

find_package(nlohmann_json REQUIRED)
find_path(ZESIM_VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
zesim_gtest(schema_test SOURCES schema_test.cpp LIBRARIES zesim_proof nlohmann_json::nlohmann_json)
target_include_directories(schema_test SYSTEM PRIVATE ${ZESIM_VALIJSON_INCLUDE_DIR})
target_compile_definitions(schema_test PRIVATE VALIJSON_USE_EXCEPTIONS ZESIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
