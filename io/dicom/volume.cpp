// Reading a volume, and summing up a file or folder.
#include <algorithm>
#include <cmath>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/slices.hpp"
#include "data/support/memory_size.hpp"
#include "data/support/parallel.hpp"
#include "io/dicom/dicom.hpp"
#include "io/dicom/exam.hpp"
#include "io/dicom/kind.hpp"
#include "io/dicom/settings.hpp"
#include "io/dicom/slices.hpp"

namespace osem::dicom {
namespace {

constexpr float air_hounsfield = -1000;

/// The stored values that stand for what is outside a CT's field of view. Files mistake their sign.
std::optional<std::pair<double, double>> read_padding(const Item& root) {
  const std::optional<double> value = root.number(DCM_PixelPaddingValue);
  if (!value) {
    return std::nullopt;
  }
  const auto as_stored = [&](double number) -> double {
    const auto bits = static_cast<std::uint16_t>(std::llround(number));
    return root.number(DCM_PixelRepresentation) == 1 ? static_cast<std::int16_t>(bits) : bits;
  };
  const double first = as_stored(*value);
  const double last = as_stored(root.number(DCM_PixelPaddingRangeLimit).value_or(*value));
  return std::pair(std::min(first, last), std::max(first, last));
}

void read_slice(const File& file, const Slice& slice, std::span<float> values) {
  file.read_frame(slice.frame, values);
  const Scale& scale = slice.scale;
  if (const auto padding = scale.units == Units::hounsfield ? read_padding(file.root()) : std::nullopt) {
    // A value that tissue could have is left as it is.
    const auto is_padding = [&](double stored) {
      return stored >= padding->first && stored <= padding->second &&
             std::abs(scale.slope * stored + scale.intercept) > -air_hounsfield;
    };
    std::ranges::replace_if(values, is_padding, static_cast<float>((air_hounsfield - scale.intercept) / scale.slope));
  }
  rescale_values(scale, values);
}

Image read_slices(const std::vector<SeriesFile>& files, const SliceStack& stack) {
  const ImageShape shape{std::ssize(stack.slices), stack.shape.ny, stack.shape.nx};
  check_fits_memory("the image",
                    (shape.size() + (stack.blends.empty() ? 0 : stack.shape.size())) * Index{sizeof(float)});
  Image image(shape, Buffer<float>(shape.size()));
  std::vector<std::vector<Index>> slices_of_file(files.size());
  for (Index z = 0; z < shape.slices; ++z) {
    slices_of_file[stack.slices[z].file].push_back(z);
  }
  // A thread takes neighbouring slices, since two that meet in a new huge page would each clear it.
  constexpr Index neighbours = 4;
  std::ranges::sort(slices_of_file);
  const std::vector<Range> groups = parts_of({0, std::ssize(files)}, neighbours);
  parallel_for(std::ssize(groups), [&](Index group) {
    for (const std::vector<Index>& own : std::span(slices_of_file).subspan(groups[group].begin, groups[group].size())) {
      for (const Index z : own) {
        const SeriesFile& member = files[stack.slices[z].file];
        member.about([&] { read_slice(member.file, stack.slices[z], image.values({z, z + 1})); });
      }
    }
  });
  return stack.blends.empty() ? std::move(image) : blended(image, stack.blends);
}

}  // namespace

void check_available() {}

FileSummary read_summary(const FilePath& file_or_folder) {
  const std::vector<SeriesFile> files = open_series(file_or_folder);
  const File& first = files.front().file;
  const Item root = first.root();
  const Kind kind = kind_of(root);
  if (kind == Kind::other) {
    throw InputError("holds ", describe_kind(root), ": osem reads SPECT projections and volumes");
  }
  FileSummary summary{.has_scan = kind != Kind::volume, .has_image = kind == Kind::volume};
  summary.attributes = read_settings(root).attributes;
  const SliceStack stack = summary.has_image ? stack_slices(files) : SliceStack{first.shape()};
  summary.arrays = {{"PixelData", {stack.shape.slices, stack.shape.ny, stack.shape.nx}, first.value_type()}};
  summary.attributes.merge(describe(stack.slices.empty() ? Units::counts : stack.slices.front().scale.units));
  summary.attributes["image_type"] = root.text(DCM_Modality) + " " + root.text(DCM_ImageType);
  summary.attributes["transfer_syntax"] = first.transfer_syntax();
  return summary;
}

Volume read_volume(const FilePath& file_or_folder) {
  const std::vector<SeriesFile> files = open_series(file_or_folder);
  const SliceStack stack = stack_slices(files);
  const File& first = files.front().file;
  Volume volume{read_slices(files, stack), stack.placement, stack.slices.front().scale.units, read_exam(first),
                stack.findings};
  if (files.size() > 1) {
    volume.exam.dicom.erase(keyword(DCM_SOPInstanceUID));
  }
  const StoredSettings settings = read_settings(first.root());
  if (settings.is_backwards && volume.placement) {
    volume = with_slices_reversed(std::move(volume));
  }
  // Release 0.1.0 gave the moment only among its settings.
  if (volume.exam.corrected_to && !volume.exam.corrected_to->seconds) {
    volume.exam.corrected_to = find_exam(settings.attributes).corrected_to.value_or(Moment{});
  }
  return volume;
}

}  // namespace osem::dicom
