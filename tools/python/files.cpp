// Reading and writing files.
#include "io/files.hpp"
#include "data/placement.hpp"
#include "recon/model/measurement.hpp"
#include "tools/commands/lenient_checks.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/provenance.hpp"
#include "tools/python/bindings.hpp"
#include "tools/python/call.hpp"

namespace osem::python {
namespace {

Flags read_scan_flags(Study& study) {
  Flags flags;
  add_scan_argument(flags, study);
  add_stack_choice_flags(flags, study);
  return flags;
}

nb::dict read_scan_call(nb::handle request) {
  Call call(request);
  Study study;
  call.set("convert", read_scan_flags(study));
  ScanHeader header;
  std::vector<ScanArrays> stacks;
  Index shown = 0;
  call.run([&] {
    const Measurement scan = open_measurement(study.beds.front(), study, lenient_checks());
    if (scan.time_slots().size() > 1) {
      throw InputError(scan.file.string(), ": has ", scan.time_slots().size(),
                       " time slots: choose one with --time-slot");
    }
    const Range windows =
        scan.peak.window ? Range{scan.window(), scan.window() + 1} : Range{0, std::ssize(scan.acquisition().windows)};
    for (Index window = windows.begin; window < windows.end; ++window) {
      stacks.push_back(scan.read(scan.all_rows(), {window, scan.time_slots().begin}));
    }
    shown = scan.has_window() ? scan.window() - windows.begin : 0;
    header = scan.header;
    header.acquisition = only_stacks(header.acquisition, windows, scan.time_slots());
  });
  return to_python(header, std::move(stacks), shown);
}

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release release;
  const log::Recording silence;
  return work();
}

nb::dict read_volume_file(nb::handle path) {
  const FilePath file = text_from(path);
  Result results = without_gil([&] { return Result{read_volume(file), read_summary(file).attributes}; });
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
    hints.size = about_file("size", [&] { return parse_size({text_from(size)}); });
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
  Study study;
  module.attr("scan_flags") = list_flags(read_scan_flags(study));
  module.def("read_scan", read_scan_call);
  module.def("read_volume", read_volume_file);
  module.def("read_tables", read_tables_file, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("write_scan", write_scan_file, nb::arg(), nb::arg(), nb::arg(), nb::arg("identifiers") = false);
  module.def("write_volume", write_volume_file, nb::arg(), nb::arg(), nb::arg(), nb::arg("identifiers") = false);
  module.def("write_tables", write_tables_file);
}

}  // namespace osem::python
