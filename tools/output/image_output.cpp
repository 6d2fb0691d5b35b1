#include "tools/output/image_output.hpp"

#include <fmt/core.h>
#include "data/metadata.hpp"
#include "data/support/words.hpp"
#include "io/output/seal.hpp"
#include "io/preview/preview.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

/// With either size unknown, voxels are drawn as cubes.
PreviewOptions preview_options(const Volume& volume) {
  const PatientGrid grid = nearest_grid(volume);
  return {grid.spacing.voxel_size_mm.value_or(1), grid.spacing.slice_size_mm.value_or(1), grid.axis.rows_run_to_feet};
}

}  // namespace

ImageOutput::ImageOutput(const std::optional<FilePath>& image, const std::optional<FilePath>& preview,
                         const OutputRules& rules) {
  if (image) {
    image_.emplace(*image, Content::image, rules);
  }
  if (preview) {
    preview_.emplace(*preview, rules.inputs, rules.replace);
  }
}

std::vector<OutputFile*> ImageOutput::files() {
  std::vector<OutputFile*> all{image_ ? &image_->file() : nullptr, preview_ ? &*preview_ : nullptr};
  std::erase(all, nullptr);
  return all;
}

void ImageOutput::write(const Volume& volume, const Attributes& settings, const Image* deviation) const {
  if (image_) {
    image_->write(VolumeView{volume.image, volume.placement, volume.units, volume.exam, deviation}, settings);
  }
  if (preview_) {
    preview_->write(sealed_png(preview_png(volume.image, preview_options(volume)),
                               seal_label(find_text(settings, "fingerprint"), false)));
    log::info("wrote ", preview_->path().string());
  }
}

void ImageOutput::write(Image image, const PatientGrid& grid, Units units, const Exam& exam,
                        const Attributes& settings) const {
  write({std::move(image), grid.placement(), units, exam}, merged(describe(grid.spacing), settings));
}

std::string seal_label(const std::string& fingerprint, bool identifiers) {
  return fingerprint + (identifiers ? "-identifiers" : "");
}

std::optional<FilePath> with_suffix(const std::optional<FilePath>& path, const std::string& suffix,
                                    const std::optional<std::string>& ending) {
  if (!path) {
    return std::nullopt;
  }
  const bool compressed = lower_case(path->extension().string()) == ".gz";
  const FilePath name = compressed ? path->stem() : path->filename();
  const std::string own_ending = name.extension().string() + (compressed ? path->extension().string() : "");
  return path->parent_path() / text(name.stem().string(), suffix, ending.value_or(own_ending));
}

std::string numbered_suffix(const char* word, Index number, Index highest) {
  return fmt::format("_{}{:0{}}", word, number, text(highest).size());
}

std::string time_slot_suffix(const Measurement& scan, Index time_slot) {
  const Range slots = scan.time_slots();
  return slots.size() > 1 ? numbered_suffix("slot", time_slot + 1, slots.end) : "";
}

std::vector<ImageOutput> time_slot_outputs(const ImageOutputOptions& options, const OutputRules& rules,
                                           const Measurement& scan) {
  const Range slots = scan.time_slots();
  std::vector<ImageOutput> outputs;
  for (Index slot = slots.begin; slot < slots.end; ++slot) {
    const std::string suffix = time_slot_suffix(scan, slot);
    outputs.emplace_back(with_suffix(options.image, suffix), with_suffix(options.preview, suffix), rules);
  }
  return outputs;
}

}  // namespace osem
