add_library(zesim_node STATIC book.cpp card.cpp charge.cpp crowds.cpp ledger.cpp)
target_link_libraries(zesim_node PUBLIC zesim_host)
