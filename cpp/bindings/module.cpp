#define LINCLASS_IMPORTS_NUMPY
#include "bindings/engine.hpp"
#include "bindings/functions.hpp"
#include "bindings/predictor.hpp"
#include "bindings/runtime.hpp"

namespace linclass::python {
namespace {

void add_enums(py::module_& module) {
  py::enum_<Kind>(module, "Kind")
      .value("multiclass", Kind::multiclass)
      .value("binary", Kind::binary)
      .value("multilabel", Kind::multilabel);
  py::enum_<Link>(module, "Link")
      .value("none", Link::none)
      .value("softmax", Link::softmax)
      .value("logistic", Link::logistic)
      .value("ovr", Link::ovr)
      .value("modified_huber", Link::modified_huber);
  py::enum_<Op>(module, "Op")
      .value("scores", Op::scores)
      .value("labels", Op::labels)
      .value("distance", Op::distance)
      .value("depth", Op::depth)
      .value("probabilities", Op::probabilities)
      .value("log_probabilities", Op::log_probabilities)
      .value("top_k", Op::top_k)
      .value("top_k_probabilities", Op::top_k_probabilities);
}

void add_scoring(py::module_& module) {
  py::class_<Engine>(module, "Engine")
      .def(py::init<Kind, py::handle, py::handle, py::handle, bool, Link, py::object>())
      .def("entry", direct_entry)
      .def("weights", [](py::handle self) { return self.cast<const Engine&>().weights(self); })
      .def("nbytes", &Engine::bytes)
      .def("nearest", [](const Engine& engine, py::handle rows, bool with_points) {
        Source source;
        return source.read(rows, engine.features()) ? engine.nearest(source, with_points)
                                                    : py::none();
      });
  add_plain_functions(module);
  module.def("register_input_types", register_input_types);
}

void add_settings(py::module_& module) {
  module.def("available_isas", [] {
    py::list names;
    for (int i = 0; available_target(i) != nullptr; ++i) names.append(available_target(i)->name);
    return names;
  });
  module.def("active_isa", [] { return settings.target.load()->name; });
  module.def("use_isa", [](const std::string& name) {
    const Target* target = find_target(name.c_str());
    if (target != nullptr) settings.target = target;
    return target != nullptr;
  });
  module.def("thread_limit", thread_limit);
  module.def("set_thread_limit", [](int threads, bool within_affinity) {
    settings.threads = std::max(threads, 1);
    settings.within_affinity = within_affinity;
  });
  module.def("allow_screen", [](bool allowed) { settings.allow_screen = allowed; });
  module.def("screened_rows", [] {
    settings.count_screened = true;
    return settings.screened_rows.load();
  });
  module.attr("compiler") = LINCLASS_COMPILER;
  module.attr("version") = LINCLASS_VERSION;
}

}  // namespace
}  // namespace linclass::python

PYBIND11_MODULE(_linclass, module, pybind11::mod_gil_not_used()) {
  using namespace linclass::python;
  if (PyArray_ImportNumPyAPI() < 0) throw py::error_already_set();
  settings.target = linclass::available_target(0);
  add_refusal_type(module);
  add_enums(module);
  add_scoring(module);
  add_predictor_type(module);
  add_settings(module);
}
