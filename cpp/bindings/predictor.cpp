#include "bindings/predictor.hpp"

#include "bindings/engine.hpp"
#include "bindings/lists.hpp"
#include "bindings/runtime.hpp"

namespace linclass::python {
namespace {

struct Predictor {
  PyObject base;
  PyObject* owner;
  const Engine* engine;  ///< Null if labels are Python objects.
};

Predictor& as_predictor(PyObject* self) { return *reinterpret_cast<Predictor*>(self); }

/// Null, with no error set, if the Python layer has to take over.
template <Op kOp>
PyObject* try_tiny_call(const Engine* engine, PyObject* rows, PyObject* out) {
  constexpr Py_ssize_t kMostListed = 4096;
  if (engine == nullptr) return nullptr;
  try {
    Source source;
    py::object converted;
    if (!source.read_dense(rows)) {
      converted = array_of_numbers(rows, kMostListed);
      if (!source.read_dense(converted)) return nullptr;
    }
    if (estimate_nanoseconds(source.input, engine->classes()) >= kTinyCallNanoseconds)
      return nullptr;
    if constexpr (kOp == Op::labels) return engine->labels(source, out).release().ptr();
    return engine->run(kOp, source, out, 1).release().ptr();
  } catch (const std::exception&) {
    return nullptr;
  }
}

/// A method (X, out=None), and what the Python layer calls its operation.
struct ScoringMethod {
  Op op;
  const char* op_name;
  const char* name;
  const char* doc;
};

constexpr ScoringMethod kMethods[] = {
    {Op::labels, "labels", "predict",
     "predict($self, /, X, out=None)\n--\n\n"
     "The label of each row, as real arithmetic gives it."},
    {Op::scores, "scores", "decision_function",
     "decision_function($self, /, X, out=None)\n--\n\n"
     "The scores: (N, C), or (N,) if binary. A threshold does not move them."},
    {Op::depth, "depth", "depth",
     "depth($self, /, X, out=None)\n--\n\n"
     "How far each row must move to change its label; infinite if nothing can change it."},
    {Op::probabilities, "probabilities", "predict_proba",
     "predict_proba($self, /, X, out=None)\n--\n\n"
     "Probabilities by the model's link, one column for each of `classes`."},
    {Op::log_probabilities, "log_probabilities", "predict_log_proba",
     "predict_log_proba($self, /, X, out=None)\n--\n\n"
     "The logarithms of the probabilities, which stay accurate where those underflow."}};

template <int kMethod>
PyObject* call(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  PyObject* given[] = {nullptr, nullptr};  // X and out
  const Py_ssize_t total = count + (names != nullptr ? PyTuple_GET_SIZE(names) : 0);
  bool valid = total <= 2;
  for (Py_ssize_t i = 0; i < total && valid; ++i) {
    const auto is_named = [&](const char* name) {
      return PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, i - count), name) == 0;
    };
    const Py_ssize_t slot = i < count ? i : is_named("out") ? 1 : 0;
    valid = given[slot] == nullptr && (i < count || slot == 1 || is_named("X"));
    given[slot] = arguments[i];
  }
  if (!valid || given[0] == nullptr) {
    PyErr_Format(PyExc_TypeError, "%s() takes X, and optionally out", kMethods[kMethod].name);
    return nullptr;
  }
  PyObject* out = given[1] != nullptr ? given[1] : Py_None;
  if (PyObject* result =
          try_tiny_call<kMethods[kMethod].op>(as_predictor(self).engine, given[0], out))
    return result;
  static PyObject* const score = PyUnicode_InternFromString("_score");
  static PyObject* const op = PyUnicode_InternFromString(kMethods[kMethod].op_name);
  return PyObject_CallMethodObjArgs(self, score, op, given[0], out, nullptr);
}

template <int kMethod>
PyMethodDef definition() {
  return {kMethods[kMethod].name,
          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call<kMethod>)),
          METH_FASTCALL | METH_KEYWORDS, kMethods[kMethod].doc};
}

PyObject* attach(PyObject* self, PyObject* engine) {
  Predictor& predictor = as_predictor(self);
  if (predictor.owner != nullptr || !py::isinstance<Engine>(engine)) {
    PyErr_SetString(PyExc_TypeError, "a model gets one engine, once");
    return nullptr;
  }
  predictor.owner = Py_NewRef(engine);
  predictor.engine = py::handle(engine).cast<const Engine*>();
  Py_RETURN_NONE;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_XDECREF(as_predictor(self).owner);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace

void add_predictor_type(py::module_& module) {
  static PyMethodDef methods[] = {definition<0>(),
                                  definition<1>(),
                                  definition<2>(),
                                  definition<3>(),
                                  definition<4>(),
                                  {"_attach", attach, METH_O, nullptr},
                                  {}};
  static PyType_Slot slots[] = {
      {Py_tp_methods, methods}, {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)}, {}};
  static PyType_Spec spec{"linclass._linclass.Predictor", sizeof(Predictor), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  module.attr("Predictor") = owned(PyType_FromSpec(&spec));
}

}  // namespace linclass::python
