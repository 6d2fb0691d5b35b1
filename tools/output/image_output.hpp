// An image's file and its preview.
#pragma once

#include "recon/model/measurement.hpp"
#include "recon/model/patient_grid.hpp"
#include "tools/output/data_output.hpp"

namespace osem {

class ImageOutput {
 public:
  /// Make it before computing: it throws InputError if either file cannot be written.
  ImageOutput(const std::optional<FilePath>& image, const std::optional<FilePath>& preview, const OutputRules& rules);

  [[nodiscard]] const std::optional<DataOutput>& image() const { return image_; }
  [[nodiscard]] std::vector<OutputFile*> files();

  /// Only HDF5 holds the deviation.
  void write(const Volume& volume, const Attributes& settings, const Image* deviation = nullptr) const;
  /// The image must have the grid's shape.
  void write(Image image, const PatientGrid& grid, Units units, const Exam& exam, const Attributes& settings) const;

 private:
  std::optional<DataOutput> image_;
  std::optional<OutputFile> preview_;
};

/// What the seal of a preview or a report says: which run made it, and whether it names the patient.
std::string seal_label(const std::string& fingerprint, bool identifiers);

/// image.nii.gz becomes image_SUFFIX.nii.gz, or image_SUFFIX.ENDING.
std::optional<FilePath> with_suffix(const std::optional<FilePath>& path, const std::string& suffix,
                                    const std::optional<std::string>& ending = {});
/// Such as _slot07, so that names sort in the numbers' order.
std::string numbered_suffix(const char* word, Index number, Index highest);
/// Empty if only one time slot is chosen.
std::string time_slot_suffix(const Measurement& scan, Index time_slot);

/// One for each of the scan's chosen time slots. Of several, image.nii.gz becomes image_slot1.nii.gz and so on.
std::vector<ImageOutput> time_slot_outputs(const ImageOutputOptions& options, const OutputRules& rules,
                                           const Measurement& scan);

}  // namespace osem
