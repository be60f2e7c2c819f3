# Ordinary Level Zero programs: they link the system's loader and know nothing of zesim.
foreach(example peer_swap peer_fixed)
  add_executable(${example} ${example}.cpp)
  target_compile_options(${example} PRIVATE -g -O0) # so that findings name source lines
  target_link_libraries(${example} PRIVATE zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER})
endforeach()
