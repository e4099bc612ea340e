# A whole project: copy this directory, and point CMAKE_PREFIX_PATH at an installed linclass.
cmake_minimum_required(VERSION 3.20...4.1)
project(linclass_cpp_examples LANGUAGES CXX)

if(NOT TARGET linclass::linclass)
  find_package(linclass 0.1 REQUIRED)
endif()

set(CMAKE_CXX_STANDARD 11)
add_executable(rank rank.cpp)
target_link_libraries(rank PRIVATE linclass::linclass)
