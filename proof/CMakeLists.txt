# Holds the adapter to a reference model: on generated machines, in scenario files, and on the installed driver.

find_package(rapidcheck REQUIRED)

add_library(zesim_proof_generators STATIC machines.cpp)
target_link_libraries(zesim_proof_generators PUBLIC zesim_topology rapidcheck)
