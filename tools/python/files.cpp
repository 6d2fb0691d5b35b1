// Reading and writing files.
#include "io/files.hpp"

#include "data/placement.hpp"
#include "tools/commands/lenient_checks.hpp"
#include "tools/flags/shared_flags.hpp"
#include "recon/model/measurement.hpp"
#include "tools/output/provenance.hpp"
#include "tools/python/bindings.hpp"
#include "tools/python/call.hpp"

namespace osem::python {
namespace {

Flags read_scan_flags(FilePath& file, StackOptions& choice) {
  Flags flags;
  add_scan_argument(flags, file);
  add_stack_choice_flags(flags, choice);
  return flags;
}

nb::dict read_scan_call(nb::handle request) {
  Call call(request);
  FilePath file;
  StackOptions choice;
  call.set("convert", read_scan_flags(file, choice));
  ScanHeader header;
  ScanArrays arrays;
  call.run([&](const log::Recording& /*recording*/) {
    const Measurement source = open_measurement(file, choice, {}, lenient_checks());
    if (source.time_slots().size() > 1) {
      throw InputError(file.string(), ": has ", source.time_slots().size(), " time slots: choose one with --time-slot");
    }
    arrays = source.read(source.all_rows(), {source.window(), source.time_slots().begin});
    header = source.header;
    header.acquisition = only_stacks(header.acquisition, {source.window(), source.window() + 1}, source.time_slots());
  });
  return to_python(header, std::move(arrays));
}

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release release;
  const log::Recording silence(log::Recording::Mode::withhold);
  return work();
}

nb::dict read_volume_file(nb::handle path) {
  const FilePath file = text_from(path);
  Results results = without_gil([&] { return Results{read_volume(file), read_summary(file).attributes}; });
  if (!results.settings.contains("algorithm")) {
    results.settings.clear();  // They describe the file, and not a run of osem.
  }
  return to_python(std::move(results));
}

StoredTables read_tables_file(nb::handle path, nb::handle like, nb::handle size) {
  const FilePath file = text_from(path);
  TableHints hints;
  if (!like.is_none()) {
    hints.scan = ScanShape{1, nb::cast<Index>(like[0]), nb::cast<Index>(like[1])};
    check_shape(*hints.scan);
  }
  if (!size.is_none()) {
    hints.size = about_file("size", [&] { return parse_size(text_from(size)); });
  }
  return without_gil([&] { return read_tables(file, hints); });
}

/// The values may have been changed since they were computed, so their run is only their origin.
Attributes settings_to_write(const Attributes& settings) {
  Attributes written = merged(as_origin(settings), without_runs(settings));
  for (const char* name : {"fingerprint", "osem_version", "units", "has_position", "from_axis", "has_direction",
                           "image_type", "transfer_syntax"}) {
    written.erase(name);
  }
  return written;
}

void write_volume_file(nb::handle path, nb::handle object, bool replace, bool identifiers) {
  const FilePath file = text_from(path);
  const Volume volume = volume_from(object);
  const Attributes settings = settings_to_write(attributes_from(object.attr("settings")));
  const auto deviation = object.attr("std").is_none() ? std::nullopt : std::optional(image_from(object.attr("std")));
  if (deviation && deviation->shape() != volume.image.shape()) {
    throw InputError("std has another shape than the image: give it the same one");
  }
  if (volume.placement) {
    std::ignore = is_upright(*volume.placement);  // It checks the steps.
  }
  without_gil([&] {
    write_volume({file, Content::image, {{}, replace, identifiers}}, volume, settings,
                 deviation ? &*deviation : nullptr);
  });
}

void write_scan_file(nb::handle path, nb::handle object, bool replace, bool identifiers) {
  const FilePath file = text_from(path);
  const ScanView scan = scan_from(object);
  without_gil([&] { write_scan({file, Content::scan, {{}, replace, identifiers}}, scan); });
}

void write_tables_file(nb::handle path, const StoredTables& tables, bool replace) {
  const FilePath file = text_from(path);
  without_gil([&] { write_tables({file, {}, replace}, tables); });
}

}  // namespace

void bind_files(nb::module_& module) {
  FilePath file;
  StackOptions choice;
  module.attr("scan_flags") = list_flags(read_scan_flags(file, choice));
  module.def("read_scan", read_scan_call);
  module.def("read_volume", read_volume_file);
  module.def("read_tables", read_tables_file, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("write_scan", write_scan_file, nb::arg(), nb::arg(), nb::arg(), nb::arg("identifiers") = false);
  module.def("write_volume", write_volume_file, nb::arg(), nb::arg(), nb::arg(), nb::arg("identifiers") = false);
  module.def("write_tables", write_tables_file);
}

}  // namespace osem::python
