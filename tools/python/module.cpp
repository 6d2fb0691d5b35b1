// The module's entry, and what osem's errors are in Python.
#include "tools/python/bindings.hpp"
#include "tools/python/contents.hpp"
#include "tools/support/failure.hpp"
#include "tools/support/log.hpp"
#include "tools/support/version.hpp"

namespace osem::python {
namespace {

void set_error(PyObject* type, const std::exception& error) {
  PyErr_SetObject(type, to_python(printable(describe_failure(error).message)).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_error(PyExc_ValueError, error);
  } catch (const OutOfMemory& error) {
    set_error(PyExc_MemoryError, error);
  }
}

}  // namespace
}  // namespace osem::python

NB_MODULE(_core, module) {
  namespace python = osem::python;
  // Each call hands its messages to Python instead.
  osem::log::show_from(osem::Level::warning);
  // A daemon thread or a traceback may hold a projector when Python ends.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::translate);
  module.attr("build") = python::to_python(osem::version_text());
  python::bind_tables(module);
  python::bind_files(module);
  python::bind_reconstruct(module);
  python::bind_projector(module);
}
