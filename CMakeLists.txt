cmake_minimum_required(VERSION 3.20...4.1)
project(linclass VERSION 0.1.0 LANGUAGES CXX)

include(CMakeDependentOption)

# Under add_subdirectory, the parent's build type and installation are its own business.
set(top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(top_level ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
endif()

option(LINCLASS_PYTHON "Build the Python extension instead of the library" OFF)
option(LINCLASS_THREADS "Build the thread pool" ON)
option(LINCLASS_WERROR "Treat warnings as errors" OFF)
cmake_dependent_option(LINCLASS_INSTALL "Install the library" ${top_level} "NOT LINCLASS_PYTHON" OFF)
cmake_dependent_option(LINCLASS_TESTS "Build the native tests" OFF "NOT LINCLASS_PYTHON" OFF)
cmake_dependent_option(LINCLASS_EXAMPLES "Build the examples" OFF "NOT LINCLASS_PYTHON" OFF)
cmake_dependent_option(LINCLASS_BENCH "Build the native benchmark" OFF "NOT LINCLASS_PYTHON" OFF)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "linclass needs GCC or Clang; on Windows, use clang-cl")
endif()

# The error bounds assume that each operation is rounded exactly as it is written.
function(linclass_compile_options target)
  set(options -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # It copies small structs as vectors just after their fields were stored, which stalls.
    list(APPEND options -fno-tree-slp-vectorize)
    # Its copies of kernels and loops for special cases are a tenth of the code, and no faster.
    list(APPEND options -fno-ipa-cp-clone -fno-split-loops -fno-split-paths -fno-version-loops-for-strides)
  endif()
  if(LINCLASS_WERROR)
    list(APPEND options -Werror)
  endif()
  if(MSVC)
    list(TRANSFORM options PREPEND /clang:)
  endif()
  target_compile_options(${target} PRIVATE ${options})
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp ${PROJECT_SOURCE_DIR}/cpp/include)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# A target for another architecture compiles to nothing.
add_library(linclass_core OBJECT
  cpp/targets/avx512.cpp
  cpp/targets/avx2.cpp
  cpp/targets/neon.cpp
  cpp/targets/baseline.cpp
  cpp/targets/avx512vnni_screen.cpp
  cpp/targets/avx512_screen.cpp
  cpp/targets/avxvnni_screen.cpp
  cpp/targets/avx2_screen.cpp
  cpp/targets/neondot_screen.cpp
  cpp/core/buffer.cpp
  cpp/core/calls.cpp
  cpp/core/exact_sum.cpp
  cpp/core/model.cpp
  cpp/core/plan.cpp
  cpp/core/target.cpp)
linclass_compile_options(linclass_core)
if(LINCLASS_THREADS)
  find_package(Threads REQUIRED)
  target_sources(linclass_core PRIVATE cpp/core/thread_pool.cpp)
  target_link_libraries(linclass_core PUBLIC Threads::Threads)
endif()

if(LINCLASS_PYTHON)
  add_subdirectory(cpp/bindings)
else()
  add_subdirectory(cpp/api)
endif()
if(LINCLASS_TESTS OR LINCLASS_EXAMPLES OR LINCLASS_BENCH)
  enable_language(C)
  enable_testing()
endif()
if(LINCLASS_TESTS)
  add_subdirectory(tests/native)
endif()
if(LINCLASS_EXAMPLES)
  add_subdirectory(examples/c)
  add_subdirectory(examples/cpp)
endif()
if(LINCLASS_BENCH)
  add_subdirectory(bench/native)
endif()
