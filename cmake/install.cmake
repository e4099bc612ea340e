# Installs the library, its headers, a CMake package and a pkg-config file. All can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/linclass)
set(headers ${PROJECT_SOURCE_DIR}/cpp/include/linclass)
install(TARGETS linclass EXPORT linclass-targets)
install(FILES ${headers}/linclass.h ${headers}/linclass.hpp
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/linclass)
install(EXPORT linclass-targets NAMESPACE linclass:: DESTINATION ${package_dir})

configure_file(${CMAKE_CURRENT_LIST_DIR}/linclass-config.cmake.in linclass-config.cmake @ONLY)
write_basic_package_version_file(linclass-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/linclass-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/linclass-config-version.cmake
  DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(static_flags "")
if(NOT BUILD_SHARED_LIBS)
  list(TRANSFORM cxx_runtime PREPEND -l OUTPUT_VARIABLE static_flags)
  list(APPEND static_flags ${CMAKE_THREAD_LIBS_INIT})
  list(JOIN static_flags " " static_flags)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/linclass.pc.in linclass.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/linclass.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
