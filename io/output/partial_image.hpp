// An image that is written piece by piece, in any order, and that a later run can finish.
// It is a hidden HDF5 file beside the output, and a journal with a line and a checksum for each piece. Only pieces that
// still match their checksums are taken up, so it does not matter what reached the disk before a crash.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/attributes.hpp"
#include "data/slices.hpp"
#include "data/volume_view.hpp"
#include "io/output/output_file.hpp"
#include "io/support/descriptor.hpp"

namespace osem {

class PartialImage {
 public:
  /// Takes up what an earlier run with the same one-line `key` left. Otherwise it starts anew, and reserves the space.
  PartialImage(OutputFile file, const ImageShape& shape, const std::string& key);

  /// Those that an earlier run stored.
  [[nodiscard]] const std::vector<StoredPiece>& earlier() const { return earlier_; }
  /// Throws if an input has changed, since the piece may then be of other counts than the key says.
  void store(const StoredPiece& piece, std::span<const float> values);

  /// When every slice is stored, one of these ends the work: the first if the output is HDF5.
  void publish(VolumeLabel label, const Attributes& settings) const;
  [[nodiscard]] Image read() const;

 private:
  [[nodiscard]] bool take_up(const std::string& key);
  void start(const std::string& key);
  void append(const std::string& line);
  [[nodiscard]] Index offset_of(Index slice) const;

  OutputFile file_;
  ImageShape shape_;
  Index offset_ = 0;
  Index journal_size_ = 0;
  std::optional<Descriptor> content_;
  std::optional<Descriptor> journal_;
  std::vector<StoredPiece> earlier_;
};

}  // namespace osem
