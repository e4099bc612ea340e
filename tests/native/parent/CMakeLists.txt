# A C project that holds linclass as a subdirectory, with flags that the library must withstand.
cmake_minimum_required(VERSION 3.20...4.1)
project(parent LANGUAGES C)

add_compile_options(-ffast-math)
add_subdirectory(${LINCLASS_SOURCE} linclass)

add_executable(from_arrays ${LINCLASS_SOURCE}/examples/c/from_arrays.c)
add_executable(from_file ${LINCLASS_SOURCE}/examples/c/from_file.c)
target_link_libraries(from_arrays PRIVATE linclass::linclass)
target_link_libraries(from_file PRIVATE linclass::linclass)
add_subdirectory(${LINCLASS_SOURCE}/examples/cpp cpp)
