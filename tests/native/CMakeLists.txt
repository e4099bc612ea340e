# ctest runs each program through CMAKE_CROSSCOMPILING_EMULATOR, if there is one.
function(linclass_test name)
  add_executable(${name}_test ${ARGN})
  linclass_compile_options(${name}_test)
  target_compile_definitions(${name}_test PRIVATE $<$<BOOL:${LINCLASS_THREADS}>:LINCLASS_THREADS>)
  # Compiling the tests would otherwise take longer than running them.
  target_compile_options(${name}_test PRIVATE -O1)
  set_target_properties(${name}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

linclass_test(core
  core/main.cpp core/problem.cpp core/reductions.cpp core/refusals.cpp core/results.cpp
  core/stored.cpp core/subject.cpp core/threads.cpp core/verify.cpp)
target_link_libraries(core_test PRIVATE linclass_core)
add_test(NAME core COMMAND core_test)

linclass_test(api api/files.cpp api/main.cpp api/refusals.cpp api/results.cpp api/workspace.cpp)
target_link_libraries(api_test PRIVATE linclass::linclass linclass_core)
add_test(NAME api COMMAND api_test ${CMAKE_CURRENT_SOURCE_DIR}/data)

# It replaces functions of glibc, as the sanitizers do themselves.
include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ stdlib.h LINCLASS_HAS_GLIBC)
if(LINCLASS_HAS_GLIBC AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  linclass_test(allocation api/allocation.cpp)
  target_link_libraries(allocation_test PRIVATE linclass::linclass ${CMAKE_DL_LIBS})
  add_test(NAME allocation COMMAND allocation_test)
endif()
