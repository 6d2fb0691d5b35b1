// An image's file and its preview.
#pragma once

#include "io/files.hpp"
#include "recon/model/measurement.hpp"
#include "recon/model/patient_grid.hpp"
#include "tools/flags/request.hpp"

namespace osem {

class ImageOutput {
 public:
  /// Make it before computing: it throws InputError if either file cannot be written.
  ImageOutput(const std::optional<FilePath>& image, const std::optional<FilePath>& preview, const OutputRules& rules);

  [[nodiscard]] const std::optional<OutputFile>& image() const { return image_; }
  [[nodiscard]] std::vector<OutputFile*> files();

  /// Only HDF5 holds the deviation. With several tasks at once, the preview is drawn while the image is written.
  void write(const Volume& volume, const Attributes& settings, const Image* deviation = nullptr,
             Index tasks_at_once = 1) const;
  /// The image must have the grid's shape.
  void write(Image image, const PatientGrid& grid, Units units, const Exam& exam, const Attributes& settings) const;

 private:
  std::optional<OutputFile> image_;
  std::optional<OutputFile> preview_;
};

/// Empty if only one time slot is chosen.
std::string time_slot_suffix(const Measurement& scan, Index time_slot);

/// One for each of the scan's chosen time slots. Of several, image.nii.gz becomes image_slot1.nii.gz and so on.
std::vector<ImageOutput> time_slot_outputs(const OutputOptions& options, const OutputRules& rules,
                                           const Measurement& scan);

}  // namespace osem
