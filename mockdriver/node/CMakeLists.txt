add_library(zesim_node STATIC access_log.cpp book.cpp card.cpp charge.cpp crowds.cpp ledger.cpp wait_board.cpp)
target_link_libraries(zesim_node PUBLIC zesim_host)
