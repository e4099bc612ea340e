// Calls the core as harshly as its contract allows.
#pragma once

#include <functional>
#include <memory>

#include "core/calls.hpp"
#include "stored.hpp"

namespace test {

using linclass::Code;
using linclass::Context;
using linclass::Input;
using linclass::Op;
using linclass::Status;
using linclass::Target;

struct Conditions {
  Context context;
  bool odd_floats = false;  ///< The caller flushes subnormals to zero and rounds upward.
};

/// Makes the call with a workspace of exactly the size that it asks for, full of NaN.
Status call_with_least_memory(const Conditions& conditions,
                              const std::function<Status(const Context&)>& call);

struct Answer {
  Op op;
  Index k;
  bool wide;
  Status status;
  Memory values;
  Memory labels;
  Memory rivals;

  [[nodiscard]] Real value(Index at) const {
    return wide ? values.as<double>()[at] : values.as<float>()[at];
  }
  [[nodiscard]] Index label(Index at) const { return labels.as<Index>()[at]; }
  [[nodiscard]] bool equals(const Answer& other) const {
    return status.code == other.status.code && values.equals(other.values) &&
           labels.equals(other.labels) && rivals.equals(other.rivals);
  }
};

enum class Form : bool { model, plain };

/// A problem's classifier on one target, as a model or as plain arrays.
class Subject {
 public:
  Subject(const Problem& problem, const Stored& weights, const Target& target, Form form,
          bool odd_floats = false);

  [[nodiscard]] Answer ask(Op op, const Input& input, const Conditions& conditions = {},
                           Index k = 1) const;

  /// What the one-row kernel gives for each row of an input in the model's own float type.
  [[nodiscard]] std::vector<Index> quick_labels(const Input& input, bool odd_floats) const;

  Status built;

 private:
  template <class T>
  void bind(const linclass::Definition& definition, const Target& target, Form form);

  const Problem& problem_;
  std::function<Status(const Input&, const linclass::Request&, const Context&)> run_;
  std::function<Index(const void*)> quick_label_;
};

}  // namespace test
