# Stops unless ZESIM_ONEAPI_DIR has the Unified Runtime headers of DPC++ 2025.3.2. Other releases give the same version
# number and lay their tables out differently, so an adapter built against them would load and then misroute calls.

function(zesim_require_pinned_header name expected)
  file(SHA256 "${ZESIM_ONEAPI_DIR}/include/${name}" actual)
  if(NOT actual STREQUAL expected)
    message(FATAL_ERROR "The adapter needs the ${name} of DPC++ 2025.3.2, and ${ZESIM_ONEAPI_DIR}/include has another. "
                        "./dev build installs the right one; -DZESIM_ONEAPI_DIR=OFF builds without the adapter library.")
  endif()
endfunction()

zesim_require_pinned_header(ur_api.h 6bf7a056cae9d2a30097009c9aa85ea3dc54258eda1f22ee54b980b0715fdbd3)
zesim_require_pinned_header(ur_api_funcs.def bd2a46c9341e862cdf8c81fd9cded9e86f6fd1c11311bb42a82cdc1f25e8ed1e)
