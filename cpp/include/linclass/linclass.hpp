// The C++ interface, for C++11 and later: linclass.h with ownership, deduced types and exceptions.
// That header states each function's contract. Scoring allocates only to throw.
#ifndef LINCLASS_LINCLASS_HPP
#define LINCLASS_LINCLASS_HPP

// NOLINTBEGIN(modernize-use-nodiscard, modernize-type-traits): this is C++11.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "linclass.h"

namespace linclass {

class Error : public std::runtime_error {
 public:
  explicit Error(const linclass_error& error)
      : std::runtime_error(error.message), status_(error.status), row_(error.row) {}

  linclass_status status() const noexcept { return status_; }
  /// The lowest row at fault, or -1.
  std::int64_t row() const noexcept { return row_; }

 private:
  linclass_status status_;
  std::int64_t row_;
};

namespace detail {

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  linclass_error error;
  if (function(arguments..., &error) != LINCLASS_OK) throw Error(error);
}

template <class T>
constexpr linclass_type type_of() {
  static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8, "expected a number of <= 64 bits");
  return std::is_floating_point<T>::value
             ? (sizeof(T) == 4 ? LINCLASS_FLOAT32 : LINCLASS_FLOAT64)
             : static_cast<linclass_type>(
                   (std::is_signed<T>::value ? LINCLASS_INT8 : LINCLASS_UINT8) +
                   (sizeof(T) == 8 ? 3 : sizeof(T) / 2));
}

}  // namespace detail

using Matrix = linclass_matrix;
using ScorerOptions = linclass_scorer_options;

template <class T>
Matrix dense(const T* values, std::int64_t rows, std::int64_t columns) {
  return linclass_dense(detail::type_of<T>(), values, rows, columns);
}

template <class T>
Matrix strided(const T* values, std::int64_t rows, std::int64_t columns, std::int64_t row_stride,
               std::int64_t column_stride) {
  return linclass_strided(detail::type_of<T>(), values, rows, columns, row_stride, column_stride);
}

template <class T, class Position>
Matrix csr(const T* values, std::int64_t rows, std::int64_t columns, const Position* indices,
           const Position* offsets, std::int64_t stored) {
  return linclass_csr(detail::type_of<T>(), values, rows, columns, detail::type_of<Position>(),
                      indices, offsets, stored);
}

/// Where results go: {pointer, capacity}, or a vector, array or span, which is never resized.
template <class T>
struct Into {
  Into(T* first, std::size_t count) : data(first), capacity(count) {}

  template <class Container, class = typename std::enable_if<std::is_same<
                                 decltype(std::declval<Container&>().data()), T*>::value>::type>
  Into(Container&& container)  // NOLINT(bugprone-forwarding-reference-overload)
      : data(container.data()), capacity(container.size()) {}

  T* data;
  std::size_t capacity;
};

/// The same for float or double results.
struct IntoValues {
  template <class T>
  IntoValues(T* first, std::size_t count) : output{detail::type_of<T>(), first, count} {}

  template <class Container, class = decltype(std::declval<Container&>().data())>
  IntoValues(Container&& container)  // NOLINT(bugprone-forwarding-reference-overload)
      : IntoValues(container.data(), container.size()) {}

  linclass_output output;
};

/// An immutable model. Copies share it, and any number of threads may use it at once.
class Classifier {
 public:
  explicit Classifier(const linclass_definition& definition)
      : Classifier(make(linclass_model_create, &definition)) {}

  /// From a file that Python's `model.export_flat` wrote.
  static Classifier load(const std::string& path) {
    return Classifier(make(linclass_model_load, path.c_str()));
  }
  static Classifier from_bytes(const void* bytes, std::size_t size) {
    return Classifier(make(linclass_model_from_bytes, bytes, size));
  }

  const linclass_model_info& info() const { return *linclass_model_describe(get()); }

  /// These throw std::out_of_range if the model has no such text.
  std::string label(std::int64_t index) const { return text(linclass_model_label, index); }
  std::string feature_name(std::int64_t index) const {
    return text(linclass_model_feature_name, index);
  }

  /// One for each class, or null.
  const std::int64_t* integer_labels() const { return linclass_model_integer_labels(get()); }

  const linclass_model* get() const noexcept { return model_.get(); }

 private:
  explicit Classifier(linclass_model* model) : model_(model, linclass_model_free) {}

  template <class Function, class... Arguments>
  static linclass_model* make(Function function, Arguments... arguments) {
    linclass_model* model = nullptr;
    detail::call(function, arguments..., &model);
    return model;
  }

  template <class Function>
  std::string text(Function function, std::int64_t index) const {
    std::size_t size = 0;
    const char* found = function(get(), index, &size);
    if (found != nullptr) return {found, size};
    throw std::out_of_range("the model has no text for index " + std::to_string(index));
  }

  std::shared_ptr<linclass_model> model_;
};

/// Scores with one model, for one thread at a time. It may outlive its Classifier.
class Scorer {
 public:
  explicit Scorer(const Classifier& model, const ScorerOptions& options = ScorerOptions()) {
    linclass_scorer* scorer = nullptr;
    detail::call(linclass_scorer_create, model.get(), &options, &scorer);
    scorer_.reset(scorer);
  }

  /// The index of the class of one row.
  template <class T>
  std::int64_t predict(const T* row, std::int64_t features) {
    std::int64_t index = 0;
    predict(dense(row, 1, features), {&index, 1});
    return index;
  }
  void predict(const Matrix& x, Into<std::int64_t> classes) {
    detail::call(linclass_predict, get(), &x, classes.data, classes.capacity);
  }
  void predict_multilabel(const Matrix& x, Into<std::uint8_t> decisions) {
    detail::call(linclass_predict_multilabel, get(), &x, decisions.data, decisions.capacity);
  }
  void scores(const Matrix& x, IntoValues values) {
    detail::call(linclass_scores, get(), &x, values.output);
  }
  void probabilities(const Matrix& x, IntoValues values) {
    detail::call(linclass_probabilities, get(), &x, values.output);
  }
  void log_probabilities(const Matrix& x, IntoValues values) {
    detail::call(linclass_log_probabilities, get(), &x, values.output);
  }
  void top_k(const Matrix& x, std::int64_t k, Into<std::int64_t> classes, IntoValues values) {
    detail::call(linclass_top_k, get(), &x, k, classes.data, classes.capacity, values.output);
  }
  void top_k_probabilities(const Matrix& x, std::int64_t k, Into<std::int64_t> classes,
                           IntoValues values) {
    detail::call(linclass_top_k_probabilities, get(), &x, k, classes.data, classes.capacity,
                 values.output);
  }
  void distance(const Matrix& x, IntoValues values) {
    detail::call(linclass_distance, get(), &x, values.output);
  }
  void depth(const Matrix& x, IntoValues values) {
    detail::call(linclass_depth, get(), &x, values.output);
  }

  linclass_scorer* get() noexcept { return scorer_.get(); }

 private:
  struct Free {
    void operator()(linclass_scorer* scorer) const { linclass_scorer_free(scorer); }
  };

  std::unique_ptr<linclass_scorer, Free> scorer_;
};

}  // namespace linclass
// NOLINTEND(modernize-use-nodiscard, modernize-type-traits)

#endif
