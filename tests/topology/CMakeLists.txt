zesim_gtest(topology_test SOURCES reader_test.cpp writer_test.cpp LIBRARIES zesim_topology LABELS sanitize)
