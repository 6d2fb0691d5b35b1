#include "tools/output/image_output.hpp"

#include "data/metadata.hpp"
#include "data/support/side_by_side.hpp"
#include "io/preview/preview.hpp"
#include "tools/support/log.hpp"

namespace osem {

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
  std::vector<OutputFile*> all{image_ ? &*image_ : nullptr, preview_ ? &*preview_ : nullptr};
  std::erase(all, nullptr);
  return all;
}

void ImageOutput::write(const Volume& volume, const Attributes& settings, const Image* deviation,
                        Index tasks_at_once) const {
  std::future<std::string> picture =
      started([&] { return sealed_preview(volume, settings); }, preview_ && tasks_at_once > 1);
  if (image_) {
    write_volume(*image_, volume, settings, deviation);
    log::info("wrote ", image_->path().string());
  }
  if (preview_) {
    preview_->write(picture.get());
    log::info("wrote ", preview_->path().string());
  }
}

void ImageOutput::write(Image image, const PatientGrid& grid, Units units, const Exam& exam,
                        const Attributes& settings) const {
  write({std::move(image), grid.placement(), units, exam}, merged(describe(grid.spacing), settings));
}

std::string time_slot_suffix(const Measurement& scan, Index time_slot) {
  const Range slots = scan.time_slots();
  return slots.size() > 1 ? numbered_suffix("slot", time_slot + 1, slots.end) : "";
}

std::vector<ImageOutput> time_slot_outputs(const OutputOptions& options, const OutputRules& rules,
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
