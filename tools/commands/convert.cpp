#include "data/placement.hpp"
#include "io/files.hpp"
#include "io/inputs.hpp"
#include "recon/model/geometry_overrides.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/lenient_checks.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/image_output.hpp"
#include "tools/output/provenance.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

struct ConvertOptions {
  std::vector<GivenFlag> given;
  FilePath input;
  FilePath output;
  std::optional<FilePath> preview;
  bool force = false;
  bool identifiers = false;
  std::vector<Check> accepted;
  std::optional<Content> content;
  std::optional<double> voxel_size_mm;
  Study stack;
  GeometryOptions geometry;
};

Content parse_content(const Value& value) {
  const std::string word = value.word();
  if (word != "scan" && word != "image") {
    throw InputError("give one of scan, image");
  }
  return word == "scan" ? Content::scan : Content::image;
}

void declare_convert(Flags& flags, ConvertOptions& options) {
  flags.record_in(options.given);
  flags.add("input", "FILE", options.input, parse_path, "A scan, an image, a DICOM folder or tables").required = true;
  flags.add("-o,--output", "FILE", options.output, parse_path, "Its ending chooses the format").unrecorded().required =
      true;
  flags.add("--preview", "FILE.png", options.preview, parse_png, "Draw an image too").unrecorded();
  add_force_flag(flags, options.force);
  add_identifiers_flag(flags, options.identifiers);
  add_idle_accept_flag(flags, options.accepted);
  flags.add("--as", "scan|image", options.content, parse_content,
            "What a plain array is (default: by the flags given)");
  flags.add("--voxel-size", "MM", options.voxel_size_mm, parse_positive, "Of an image that has none");
  add_stack_choice_flags(flags, options.stack);
  add_geometry_flags(flags, options.geometry);
}

bool has_scan_flags(const ConvertOptions& options) {
  const GeometryOptions& geometry = options.geometry;
  return options.stack.photopeaks.front().window || options.stack.time_slot || geometry.bin_size_mm ||
         geometry.radius_mm || geometry.start_angle_deg || geometry.arc_deg || geometry.direction ||
         geometry.centre_bin;
}

Content choose_content(const ConvertOptions& options, const FileSummary& summary) {
  if (options.content) {
    return *options.content;
  }
  if (summary.has_tables) {
    return Content::tables;
  }
  if (summary.has_scan && summary.has_image && !has_scan_flags(options)) {
    log::info(options.input.string(), ": is taken as an image; give --as scan if it is one");
    return Content::image;
  }
  return summary.has_scan ? Content::scan : Content::image;
}

/// The input, and what has been said of it so far.
struct Conversion {
  RunInputs inputs;
  FileSummary summary;
  Checks checks = lenient_checks();
};

/// The settings that made the input, without what describes only its encoding. Call it once the input
/// has been read: it hashes the whole file, which a bad one does not deserve.
Attributes carried_settings(const ConvertOptions& options, const Conversion& conversion) {
  const FileSummary& summary = conversion.summary;
  Attributes settings{{"converted_from", options.input.string()}};
  if (summary.attributes.contains("algorithm")) {
    settings = merged(settings, summary.attributes);
  }
  for (const char* name : {"image_type", "transfer_syntax"}) {
    settings.erase(name);
  }
  if (const std::string earlier = find_text(summary.attributes, "warnings"); !earlier.empty()) {
    settings["warnings"] = earlier;
  }
  return merged(provenance("convert", options.given, conversion.inputs),
                with_record(settings, as_origin(summary.attributes), conversion.checks.warnings()));
}

void convert_image(const ConvertOptions& options, const Conversion& conversion) {
  if (has_scan_flags(options)) {
    throw InputError(options.input.string(), ": is an image: leave out the flags that describe a scan");
  }
  const ImageOutput output(options.output, options.preview, {conversion.inputs, options.force, options.identifiers});
  Volume volume = read_volume(options.input);
  conversion.checks.report(options.input.string(), volume.findings);
  VoxelSpacing spacing{options.voxel_size_mm, options.geometry.slice_size_mm};
  if (spacing.voxel_size_mm || spacing.slice_size_mm) {
    if (volume.placement) {
      throw InputError(options.input.string(), ": gives its own voxel size: leave out --voxel-size and --slice-size");
    }
    volume.placement = centred_placement(volume.image.shape(), spacing);
  }
  if (std::ranges::count(conversion.summary.arrays, "/std", &ArraySummary::name) > 0) {
    conversion.checks.say(Level::warning, text(options.input.string(),
                                               ": its /std is not converted: `osem recon` saves it in any format"));
  }
  output.write(volume, carried_settings(options, conversion));
}

/// The chosen windows and time slots, or all of them.
void convert_scan(const ConvertOptions& options, const Conversion& conversion, Content content,
                  const OutputFile& output) {
  const Measurement scan = open_measurement(scan_file(options.input), options.stack, conversion.checks);
  const ScanShape& shape = scan.header.shape;
  const Range windows =
      scan.peak.window ? Range{scan.window(), scan.window() + 1} : Range{0, std::ssize(scan.acquisition().windows)};
  const Range slots = scan.time_slots();
  ScanView view{shape,
                {},
                apply_overrides(scan.header.geometry, shape.views, options.geometry),
                only_stacks(scan.acquisition(), windows, slots)};
  std::vector<ScanArrays> stacks;
  for (Index window = windows.begin; window < windows.end; ++window) {
    for (Index slot = slots.begin; slot < slots.end; ++slot) {
      stacks.push_back(scan.read(scan.all_rows(), {window, slot}));
    }
  }
  view.spans = {stacks.front().counts, stacks.front().additive, stacks.front().slice_normalization};
  for (const ScanArrays& more : std::span(stacks).subspan(1)) {
    view.more_counts.emplace_back(more.counts);
  }
  const Attributes settings = carried_settings(options, conversion);
  if (content == Content::scan) {
    write_scan(output, view, settings);
  } else {
    write_tables(output, about_file(scan.file, [&] { return scan.source->read_tables({.scan = shape}); }), settings,
                 view);
  }
}

Exit run_convert(const ConvertOptions& options) {
  const Conversion conversion{RunInputs{options.input}, read_summary(options.input)};
  const FileSummary& summary = conversion.summary;
  const Content content = choose_content(options, summary);
  if (content == Content::image) {
    convert_image(options, conversion);
    return Exit::success;
  }
  if (options.preview || options.voxel_size_mm) {
    throw InputError(options.input.string(), ": is not an image: leave out --preview and --voxel-size");
  }
  const OutputFile output(options.output, content, {conversion.inputs, options.force, options.identifiers});
  if (content == Content::tables && !summary.has_scan) {
    const StoredTables tables = read_tables(options.input);
    write_tables(output, tables, merged(carried_settings(options, conversion), summary.attributes));
  } else {
    convert_scan(options, conversion, content, output);
  }
  log::info("wrote ", output.path().string());
  return Exit::success;
}

}  // namespace

Command convert_command() {
  return make_command({.name = "convert",
                       .summary = "Save a scan or an image in another format",
                       .example = "osem convert image.h5 -o image.nii.gz"},
                      declare_convert, run_convert);
}

}  // namespace osem
