# The library: static, or shared with BUILD_SHARED_LIBS.
include(GNUInstallDirs)

add_library(linclass
  errors.cpp flat_file.cpp model.cpp scorer.cpp scoring.cpp $<TARGET_OBJECTS:linclass_core>)
add_library(linclass::linclass ALIAS linclass)
linclass_compile_options(linclass)
target_compile_definitions(linclass PRIVATE
  LINCLASS_VERSION="${PROJECT_VERSION}" $<$<BOOL:${LINCLASS_THREADS}>:LINCLASS_THREADS>)
target_include_directories(linclass INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Before 1.0, each minor version may change the interface.
set_target_properties(linclass PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(LINCLASS_THREADS)
  target_link_libraries(linclass PRIVATE Threads::Threads)
endif()

# What a C compiler does not link by itself.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|c\\+\\+abi|m)$")
list(REMOVE_DUPLICATES cxx_runtime)
if(NOT BUILD_SHARED_LIBS)
  foreach(library IN LISTS cxx_runtime)
    target_link_libraries(linclass INTERFACE $<$<NOT:$<LINK_LANGUAGE:CXX>>:${library}>)
  endforeach()
elseif(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # The pool's threads never end, so their code must survive dlclose.
  target_link_options(linclass PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
endif()

if(LINCLASS_INSTALL)
  include(${PROJECT_SOURCE_DIR}/cmake/install.cmake)
endif()
