add_library(zesim_node STATIC card.cpp ledger.cpp)
target_link_libraries(zesim_node PUBLIC zesim_base)
