# ctest runs each of these through CMAKE_CROSSCOMPILING_EMULATOR, if there is one.
add_executable(core_test
  core/main.cpp core/problem.cpp core/reductions.cpp core/refusals.cpp core/results.cpp
  core/stored.cpp core/subject.cpp core/threads.cpp core/verify.cpp)
linclass_compile_options(core_test)
target_link_libraries(core_test PRIVATE linclass_core)
target_compile_definitions(core_test PRIVATE $<$<BOOL:${LINCLASS_THREADS}>:LINCLASS_THREADS>)
# Optimising the reference further would take longer than it saves.
target_compile_options(core_test PRIVATE -O1)
set_target_properties(core_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME core COMMAND core_test)
