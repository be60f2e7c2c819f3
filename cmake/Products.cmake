# zesim_products: the command and the libraries that it hands to programs, as far as this build has them.

add_custom_target(zesim_products DEPENDS zesim)
foreach(library ze_sim ze_sim_kernel ur_adapter_zesim)
  if(TARGET ${library})
    list(APPEND zesim_libraries ${library})
    add_dependencies(zesim_products ${library})
  endif()
endforeach()
