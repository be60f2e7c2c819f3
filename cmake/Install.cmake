# Install rules and packages. The layout is fixed, because the command looks for the libraries in ../lib.

include(CMakePackageConfigHelpers)

set_target_properties(zesim PROPERTIES EXPORT_NAME command)
set_target_properties(zesim_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS zesim zesim_headers EXPORT zesimTargets RUNTIME DESTINATION bin)
list(REMOVE_ITEM zesim_product_targets zesim)
install(TARGETS ${zesim_product_targets} LIBRARY DESTINATION lib)

install(DIRECTORY mockdriver/include/zesim DESTINATION include)
install(DIRECTORY topologies DESTINATION share/zesim)
# The manual, with what its links lead to.
install(DIRECTORY docs examples topologies DESTINATION share/doc/zesim)
install(FILES tests/manual/prelude.h DESTINATION share/doc/zesim/tests/manual)
install(FILES README.md LICENSE DESTINATION share/doc/zesim)

write_basic_package_version_file(zesimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT zesimTargets NAMESPACE zesim:: DESTINATION lib/cmake/zesim)
install(FILES cmake/zesimConfig.cmake cmake/ZesimAddTest.cmake ${PROJECT_BINARY_DIR}/zesimConfigVersion.cmake
        DESTINATION lib/cmake/zesim)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_FILE_NAME zesim-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The zesim project")
  set(CPACK_PACKAGE_DESCRIPTION
      "Simulates multi-GPU machines described in YAML, runs unmodified Level Zero\nand SYCL programs on them, and explains their mistakes.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libze1)
  include(CPack)
endif()
