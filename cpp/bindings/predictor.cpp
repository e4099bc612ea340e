#include "bindings/predictor.hpp"

#include "bindings/engine.hpp"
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
PyObject* try_tiny_call(const Engine* engine, PyObject* rows, PyObject* out) {
  Source source;
  if (engine == nullptr || !source.read_dense(rows) ||
      estimate_nanoseconds(source.input, engine->classes()) >= kTinyCallNanoseconds) {
    return nullptr;
  }
  try {
    return engine->labels(source, out).release().ptr();
  } catch (const std::exception&) {
    return nullptr;
  }
}

PyObject* predict(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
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
    PyErr_SetString(PyExc_TypeError, "predict() takes X, and optionally out");
    return nullptr;
  }
  PyObject* out = given[1] != nullptr ? given[1] : Py_None;
  if (PyObject* result = try_tiny_call(as_predictor(self).engine, given[0], out)) return result;
  static PyObject* const score = PyUnicode_InternFromString("_score");
  static PyObject* const op = PyUnicode_InternFromString("labels");
  return PyObject_CallMethodObjArgs(self, score, op, given[0], out, nullptr);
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
  static PyMethodDef methods[] = {
      {"predict", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(predict)),
       METH_FASTCALL | METH_KEYWORDS,
       "predict($self, /, X, out=None)\n--\n\nThe label of each row, as real arithmetic gives it."},
      {"_attach", attach, METH_O, nullptr},
      {}};
  static PyType_Slot slots[] = {
      {Py_tp_methods, methods}, {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)}, {}};
  static PyType_Spec spec{"linclass._linclass.Predictor", sizeof(Predictor), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  module.attr("Predictor") = owned(PyType_FromSpec(&spec));
}

}  // namespace linclass::python
