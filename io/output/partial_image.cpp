#include "io/output/partial_image.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <sstream>
#include "io/hdf5/hdf5.hpp"
#include "io/output/privacy.hpp"

namespace osem {
namespace {

using Unfinished = OutputFile::Unfinished;

std::string describe(const StoredPiece& piece) {
  return text(piece.slices.begin, " ", piece.slices.end, " ", piece.note);
}

std::uint64_t checksum(const StoredPiece& piece, std::span<const float> values) {
  const std::string description = describe(piece);
  return XXH3_64bits_withSeed(values.data(), values.size_bytes(), XXH3_64bits(description.data(), description.size()));
}

}  // namespace

PartialImage::PartialImage(OutputFile file, const ImageShape& shape, const std::string& key)
    : file_(std::move(file)), shape_(shape) {
  const std::string full_key = text(key, " ", shape.slices, " ", shape.ny, " ", shape.nx);
  file_.explain_failure([&] {
    try {
      if (!take_up(full_key)) {
        start(full_key);
      }
    } catch (const std::system_error&) {
      file_.discard_unfinished();
      throw;
    }
  });
}

Index PartialImage::offset_of(Index slice) const {
  return offset_ + slice * shape_.ny * shape_.nx * Index{sizeof(float)};
}

bool PartialImage::take_up(const std::string& key) {
  const FilePath content = file_.unfinished(Unfinished::content);
  const FilePath journal = file_.unfinished(Unfinished::journal);
  if (!is_regular_file(symlink_status(content)) || !is_regular_file(symlink_status(journal))) {
    return false;
  }
  std::ifstream lines(journal);
  std::string line;
  if (!std::getline(lines, line) || line != key || !(lines >> offset_) || lines.eof() ||
      static_cast<Index>(file_size(content)) < offset_of(shape_.slices)) {
    return false;
  }
  content_.emplace(content, O_RDWR);
  journal_.emplace(journal, O_WRONLY);
  journal_size_ = static_cast<Index>(file_size(journal));
  append("");  // Ends a line that was cut short.
  while (std::getline(lines, line)) {
    std::istringstream fields(line);
    std::uint64_t sum = 0;
    StoredPiece piece;
    fields >> sum >> piece.slices.begin >> piece.slices.end;
    const Range& slices = piece.slices;
    const auto overlaps = [&](const StoredPiece& other) {
      return other.slices.begin < slices.end && slices.begin < other.slices.end;
    };
    if (!fields || slices.begin < 0 || slices.end <= slices.begin || slices.end > shape_.slices ||
        std::ranges::any_of(earlier_, overlaps)) {
      continue;
    }
    std::getline(fields.ignore(), piece.note);
    Buffer<float> values(slices.size() * shape_.ny * shape_.nx);
    if (read_at(**content_, offset_of(slices.begin), std::as_writable_bytes(std::span(values))) &&
        checksum(piece, values) == sum) {
      earlier_.push_back(piece);
    }
  }
  return true;
}

void PartialImage::start(const std::string& key) {
  file_.discard_unfinished();
  file_.draft([&](const FilePath& content) {
    offset_ = hdf5::reserve_volume(content, shape_, {}, {});
    // A disk that is too small is found now, and not after hours of computing.
    if (fallocate(*content_.emplace(content, O_RDWR), 0, 0, offset_of(shape_.slices)) != 0 && errno != EOPNOTSUPP) {
      check_call(-1);
    }
    flush(content);
    rename(content, file_.unfinished(Unfinished::content));
  });
  journal_.emplace(file_.unfinished(Unfinished::journal), O_WRONLY | O_CREAT | O_EXCL);
  append(text(key, "\n", offset_));
}

void PartialImage::append(const std::string& line) {
  const std::string ended = line + "\n";
  write_at(**journal_, journal_size_, std::as_bytes(std::span(ended)));
  journal_size_ += std::ssize(ended);
}

void PartialImage::store(const StoredPiece& piece, std::span<const float> values) {
  file_.inputs().check_unchanged();
  file_.explain_failure([&] {
    write_at(**content_, offset_of(piece.slices.begin), std::as_bytes(values));
    append(text(checksum(piece, values), " ", describe(piece)));
  });
}

/// Warnings are known only now. So all that lies before and after the voxels is taken from a new file that has none.
void PartialImage::publish(VolumeLabel label, const Attributes& settings) const {
  const Attributes saved = disclosed(file_, settings, label.exam);
  file_.write_finished(*content_, [&] {
    file_.draft([&](const FilePath& labelled) {
      if (hdf5::reserve_volume(labelled, shape_, label, saved) != offset_) {
        throw std::runtime_error(text(file_.path().string(), ": was begun with another HDF5 library: run it again"));
      }
      const Descriptor source(labelled, O_RDONLY);
      const auto size = static_cast<Index>(file_size(labelled));
      for (const Range part : {Range{0, offset_}, Range{offset_of(shape_.slices), size}}) {
        std::vector<std::byte> bytes(part.size());
        if (!read_at(*source, part.begin, bytes)) {
          throw std::system_error(std::make_error_code(std::errc::io_error));
        }
        write_at(**content_, part.begin, bytes);
      }
      check_call(ftruncate(**content_, size));
    });
  });
}

Image PartialImage::read() const {
  Image image(shape_, Buffer<float>(shape_.size()));
  if (!read_at(**content_, offset_, std::as_writable_bytes(image.values()))) {
    throw std::runtime_error(text(file_.unfinished(Unfinished::content).string(), ": cannot be read back"));
  }
  return image;
}

}  // namespace osem
