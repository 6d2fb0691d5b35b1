// The files of one time slot's reconstruction.
#pragma once

#include "io/report/report.hpp"
#include "recon/run/reconstruct.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/image_output.hpp"

namespace osem {

/// The names that a time slot's files have.
struct OutputNames {
  OutputNames(const Request& request, const std::string& suffix);

  /// The image first.
  [[nodiscard]] std::vector<FilePath> all() const;

  std::optional<FilePath> image;
  std::optional<FilePath> preview;
  std::optional<FilePath> deviation;  ///< If the image's format cannot hold it.
  std::optional<FilePath> roi_csv;
  std::optional<FilePath> report;
};

/// A table of regions has no room for a seal, so its image records its checksum.
inline constexpr const char* region_checksum_attribute = "roi_csv_checksum";

class ReconOutput {
 public:
  /// Make it before computing: it throws InputError if a file cannot be written. The request must outlive it.
  ReconOutput(const Request& request, const OutputNames& names, const RunInputs& inputs, bool replace);

  [[nodiscard]] const std::optional<OutputFile>& image() const { return image_.image(); }
  /// For a batch, which decides what each may replace once it is claimed.
  [[nodiscard]] std::vector<OutputFile*> files();
  /// If not, the image can be written in pieces, and never be in memory as a whole.
  [[nodiscard]] bool needs_whole_image() const;

  /// Call it before computing, with the number of iterations. It checks each file of --save-every.
  void check_iterations(Index iterations) const;
  void write_iteration(Index iteration, Index iterations, const Volume& volume, Attributes settings) const;

  /// The image comes first.
  void write(const Result& result, const std::vector<Timing>& timings) const;

 private:
  [[nodiscard]] ImageOutput iteration_output(Index iteration, Index iterations) const;
  [[nodiscard]] std::string report_page(const Result& result, const std::vector<Timing>& timings) const;

  const Request* request_;
  OutputNames names_;
  OutputRules rules_;
  ImageOutput image_;
  ImageOutput deviation_;
  std::optional<OutputFile> roi_csv_;
  std::optional<OutputFile> report_;
};

}  // namespace osem
