#pragma once

#include <atomic>
#include <memory>

#include "bindings/result.hpp"
#include "core/model.hpp"

namespace linclass::python {

/// The native half of a Python model: its packed weights and its table of labels.
class Engine {
 public:
  /// `labels` is a contiguous array without references to objects, or None for class indices.
  Engine(Kind kind, py::handle weights, py::handle bias, py::handle threshold, bool ties_high,
         Link link, py::object labels);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { delete wide_.load(); }

  /// `out` may be None. Top-k gives (labels, values).
  [[nodiscard]] py::object run(Op op, const Source& source, py::handle out, Index k) const;

  [[nodiscard]] py::object labels(const Source& source, py::handle out) const;

  /// (class indices, indices of the nearest rivals or -1, depths, nearest points or None)
  [[nodiscard]] py::object nearest(const Source& source, bool with_points) const;

  /// A read-only view that keeps `self` alive.
  [[nodiscard]] py::object weights(py::handle self) const;

  [[nodiscard]] Index classes() const { return definition_.weights.rows; }
  [[nodiscard]] Index features() const { return definition_.weights.features; }
  [[nodiscard]] std::size_t bytes() const {
    return narrow_ ? narrow_->bytes() : wide_.load()->bytes();
  }

 private:
  template <class Visit>
  py::object with_model(const Source& source, Visit visit) const;
  const Model<double>& wide_model() const;

  std::unique_ptr<Model<float>> narrow_;
  /// For float32 weights, built when float64 input first arrives.
  mutable std::atomic<Model<double>*> wide_{nullptr};
  Definition definition_;
  py::object labels_;
  PyArray_Descr* label_dtype_;
  LabelTable table_;
};

/// A function (X, out, k) with the least overhead that CPython allows. It returns None for
/// input that the Python layer has to convert.
py::object direct_entry(const py::object& engine, Op op);

}  // namespace linclass::python
