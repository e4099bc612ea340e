#include "bindings/source.hpp"

#include <cstring>
#include <utility>

#include "core/input.hpp"

namespace linclass::python {
namespace {

PyTypeObject* sparse_row_type = nullptr;
PyTypeObject* columns_type = nullptr;

/// NumPy has no bfloat16. The Python layer marks its bits as a record with one field of that name.
bool is_bfloat16(PyArray_Descr* descr) {
  PyObject* names = PyDataType_NAMES(descr);
  return PyDataType_ELSIZE(descr) == 2 && names != nullptr && PyTuple_GET_SIZE(names) == 1 &&
         PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "linclass.bfloat16") == 0;
}

std::optional<DType> type_of(PyArray_Descr* descr) {
  const int number = descr->type_num;
  if (number == NPY_FLOAT) return DType::float32;
  if (number == NPY_DOUBLE) return DType::float64;
  if (number == NPY_HALF) return DType::float16;
  if (number == NPY_BOOL) return DType::boolean;
  if (number == NPY_VOID && is_bfloat16(descr)) return DType::bfloat16;
  if (!PyTypeNum_ISINTEGER(number)) return std::nullopt;
  const DType narrowest = PyTypeNum_ISUNSIGNED(number) ? DType::uint8 : DType::int8;
  return static_cast<DType>(static_cast<int>(narrowest) +
                            __builtin_ctz(static_cast<unsigned>(PyDataType_ELSIZE(descr))));
}

/// The array along its last axis. False if its type cannot be read.
LINCLASS_INLINE bool read_last_axis(PyArrayObject* array, Line& line) {
  const std::optional<DType> type = type_of(PyArray_DESCR(array));
  if (!type) return false;
  const int axis = PyArray_NDIM(array) - 1;
  line.data = PyArray_DATA(array);
  // NumPy leaves the stride of an axis of length 1 arbitrary.
  line.stride =
      PyArray_DIM(array, axis) > 1 ? PyArray_STRIDE(array, axis) : PyArray_ITEMSIZE(array);
  line.type = *type;
  line.byte_swapped = PyArray_ISBYTESWAPPED(array);
  return true;
}

Index length_of(py::handle object) {
  PyArrayObject* array = as_array(object);
  return array != nullptr && PyArray_NDIM(array) == 1 ? PyArray_DIM(array, 0) : -1;
}

std::optional<Line> positions_of(py::handle object, Index count) {
  const std::optional<Line> line = line_of(object, count);
  const bool usable = line && (line->type == DType::int32 || line->type == DType::int64) &&
                      !line->byte_swapped && line->stride == size_of(line->type);
  return usable ? line : std::nullopt;
}

std::pair<const char*, const char*> byte_range(PyArrayObject* array) {
  const char* low = PyArray_BYTES(array);
  const char* high = low + PyArray_ITEMSIZE(array);
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) == 0) return {nullptr, nullptr};
    const Index reach = PyArray_STRIDE(array, axis) * (PyArray_DIM(array, axis) - 1);
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

/// A frame often keeps its columns in one block, which is quicker to read as a dense matrix.
void join_even_columns(Input& input) {
  if (input.features < 2) return;
  const Line& first = input.columns[0];
  const auto offset = [&](Index feature) {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>(input.columns[feature].data) -
                              reinterpret_cast<std::uintptr_t>(first.data));
  };
  for (Index feature = 1; feature < input.features; ++feature) {
    const Line& column = input.columns[feature];
    if (column.type != first.type || column.byte_swapped != first.byte_swapped ||
        column.stride != first.stride || offset(feature) - offset(feature - 1) != offset(1))
      return;
  }
  input.layout = Layout::dense;
  input.values = first;
  input.values.stride = offset(1);
  input.row_stride = first.stride;
}

}  // namespace

void register_input_types(py::handle sparse_row, py::handle columns) {
  sparse_row_type = reinterpret_cast<PyTypeObject*>(sparse_row.inc_ref().ptr());
  columns_type = reinterpret_cast<PyTypeObject*>(columns.inc_ref().ptr());
}

std::optional<Line> line_of(py::handle object, Index count) {
  Line line;
  if (count < 0 || length_of(object) != count || !read_last_axis(as_array(object), line))
    return std::nullopt;
  return line;
}

bool arrays_overlap(PyArrayObject* first, PyArrayObject* second) {
  const auto [low, high] = byte_range(first);
  const auto [other_low, other_high] = byte_range(second);
  return low < other_high && other_low < high;
}

bool Source::read(py::handle object, Index features) {
  const PyTypeObject* type = Py_TYPE(object.ptr());
  if (type == &PyArray_Type) return read_dense(object);
  if (type == sparse_row_type) return read_sparse_row(object, features);
  if (type == columns_type) return read_columns(object);
  const bool is_csr =
      std::strcmp(type->tp_name, "csr_array") == 0 || std::strcmp(type->tp_name, "csr_matrix") == 0;
  return is_csr && read_csr(object);
}

bool Source::read_dense(py::handle object) {
  PyArrayObject* array = as_array(object);
  if (array == nullptr || PyArray_NDIM(array) < 1 || PyArray_NDIM(array) > 2) return false;
  if (!read_last_axis(array, input.values)) return false;
  arrays_ = object;
  one_object = PyArray_NDIM(array) == 1;

  input.rows = one_object ? 1 : PyArray_DIM(array, 0);
  input.features = PyArray_DIM(array, one_object ? 0 : 1);
  input.row_stride = input.rows > 1 ? PyArray_STRIDE(array, 0) : 0;
  return true;
}

bool Source::read_stored(py::handle values, py::handle indices) {
  input.layout = Layout::csr;
  input.stored = length_of(values);
  const std::optional<Line> value_line = line_of(values, input.stored);
  const std::optional<Line> index_line = positions_of(indices, input.stored);
  if (!value_line || !index_line) return false;
  input.values = *value_line;
  input.indices = *index_line;
  return true;
}

bool Source::read_sparse_row(py::handle pair, Index features) {
  arrays_ = pair;
  if (PyTuple_GET_SIZE(pair.ptr()) != 2 ||
      !read_stored(PyTuple_GET_ITEM(pair.ptr(), 1), PyTuple_GET_ITEM(pair.ptr(), 0))) {
    return false;
  }
  one_object = true;
  row_offsets_[1] = input.stored;
  input.offsets = {row_offsets_, sizeof(Index), DType::int64, false};
  input.rows = 1;
  input.features = features;
  return true;
}

bool Source::read_csr(py::handle matrix) {
  static PyObject* const names[] = {
      PyUnicode_InternFromString("data"), PyUnicode_InternFromString("indices"),
      PyUnicode_InternFromString("indptr"), PyUnicode_InternFromString("shape")};
  const py::tuple parts =
      py::make_tuple(matrix.attr(names[0]), matrix.attr(names[1]), matrix.attr(names[2]));
  const py::tuple shape = matrix.attr(names[3]);
  arrays_ = parts_ = parts;
  if (shape.empty() || shape.size() > 2) return false;
  one_object = shape.size() == 1;
  input.rows = one_object ? 1 : shape[0].cast<Index>();
  input.features = shape[shape.size() - 1].cast<Index>();
  const std::optional<Line> offsets = positions_of(parts[2], input.rows + 1);
  if (input.rows < 0 || !offsets) return false;
  input.offsets = *offsets;
  return read_stored(parts[0], parts[1]);
}

bool Source::read_columns(py::handle columns) {
  arrays_ = columns;
  input.layout = Layout::columns;
  input.features = PyTuple_GET_SIZE(columns.ptr());
  input.rows = input.features > 0 ? length_of(PyTuple_GET_ITEM(columns.ptr(), 0)) : 0;
  columns_.reserve(static_cast<std::size_t>(input.features));
  for (const py::handle column : py::reinterpret_borrow<py::tuple>(columns)) {
    const std::optional<Line> line = line_of(column, input.rows);
    if (!line) return false;
    columns_.push_back(*line);
  }
  input.columns = columns_.data();
  join_even_columns(input);
  return true;
}

bool Source::overlaps(PyArrayObject* array) const {
  if (PyArrayObject* only = as_array(arrays_)) return arrays_overlap(only, array);
  for (const py::handle part : py::reinterpret_borrow<py::tuple>(arrays_)) {
    if (arrays_overlap(as_array(part), array)) return true;
  }
  return false;
}

}  // namespace linclass::python
