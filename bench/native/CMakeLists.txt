# The peers are built for this very CPU; the library is built as it ships.
find_package(Eigen3 REQUIRED NO_MODULE)

add_library(loop_peer OBJECT loop_peer.c)
add_library(fast_math_loop_peer OBJECT loop_peer.c)
target_compile_options(fast_math_loop_peer PRIVATE -ffast-math)
target_compile_definitions(fast_math_loop_peer PRIVATE loop_label=fast_math_loop_label)
add_library(eigen_peer OBJECT eigen_peer.cpp)
target_link_libraries(eigen_peer PRIVATE Eigen3::Eigen)
target_compile_definitions(eigen_peer PRIVATE NDEBUG)
foreach(peer loop_peer fast_math_loop_peer eigen_peer)
  target_compile_options(${peer} PRIVATE -O3 -march=native)
  target_link_libraries(${peer} PRIVATE linclass::linclass)
endforeach()

add_executable(one_row one_row.cpp ours.c)
target_compile_features(one_row PRIVATE cxx_std_17)
target_link_libraries(one_row PRIVATE linclass::linclass loop_peer fast_math_loop_peer eigen_peer)
