find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(pybind11 3.1 CONFIG REQUIRED)

pybind11_add_module(_linclass NO_EXTRAS
  engine.cpp functions.cpp lists.cpp module.cpp predictor.cpp result.cpp runtime.cpp source.cpp)
linclass_compile_options(_linclass)
target_link_libraries(_linclass PRIVATE linclass_core Python::NumPy)
target_compile_definitions(_linclass PRIVATE
  LINCLASS_VERSION="${PROJECT_VERSION}"
  LINCLASS_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

# Hidden visibility alone would still export the standard library's templates.
if(APPLE)
  target_link_options(_linclass PRIVATE LINKER:-exported_symbol,_PyInit__linclass)
elseif(UNIX)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(WRITE ${exports} "{ global: PyInit__linclass; local: *; };\n")
  target_link_options(_linclass PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections)
endif()

install(TARGETS _linclass LIBRARY DESTINATION linclass)
