# A whole project: copy this directory, and point CMAKE_PREFIX_PATH at an installed linclass.
cmake_minimum_required(VERSION 3.20...4.1)
project(linclass_c_examples LANGUAGES C)

if(NOT TARGET linclass::linclass)
  find_package(linclass 0.1 REQUIRED)
endif()

set(CMAKE_C_STANDARD 99)
foreach(example from_arrays from_file)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE linclass::linclass)
endforeach()
