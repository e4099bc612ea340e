// Views of Python objects as inputs of the core. Nothing is converted or copied here.
#pragma once

#include <optional>
#include <vector>

#include "bindings/numpy.hpp"
#include "linclass/types.hpp"

namespace linclass::python {

/// Names the tuple types that stand for one sparse row and for the columns of a table.
void register_input_types(py::handle sparse_row, py::handle columns);

/// A 1-D array of `count` numbers.
std::optional<Line> line_of(py::handle object, Index count);

/// Integer and boolean weights become float64, whatever their width.
inline bool computes_in_float32(const Input& weights) {
  const DType type = weights.values.type;
  return type == DType::float32 || type == DType::float16 || type == DType::bfloat16;
}

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() = default;

  /// False if the object is not in a form that can be read in place. The object must outlive this.
  /// One sparse row takes its width from `features`.
  bool read(py::handle object, Index features);
  bool read_dense(py::handle object);

  /// Whether the array's memory may be shared with this source.
  [[nodiscard]] bool overlaps(PyArrayObject* array) const;

  Input input;
  bool one_object = false;

 private:
  bool read_stored(py::handle values, py::handle indices);
  bool read_sparse_row(py::handle pair, Index features);
  bool read_csr(py::handle matrix);
  bool read_columns(py::handle columns);

  py::handle arrays_;  ///< An array, or a tuple of them.
  py::object parts_;   ///< Keeps a CSR matrix's arrays alive if another thread replaces them.
  std::vector<Line> columns_;
  Index row_offsets_[2] = {};
};

bool arrays_overlap(PyArrayObject* first, PyArrayObject* second);

}  // namespace linclass::python
