#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "io/hdf5/layouts.hpp"

namespace osem::hdf5 {
namespace {

ImageShape image_shape(const Dataset& image) {
  if (image.rank() != 2 && image.rank() != 3) {
    throw InputError(image.shape_text(), ": it must be [slices, ny, nx], or [ny, nx] for one slice");
  }
  const Extents& extents = image.shape();
  const ImageShape shape{image.rank() == 3 ? extents[0] : 1, extents[image.rank() - 2], extents.back()};
  check_shape(shape);
  return shape;
}

void store_label(Writer& file, const VolumeLabel& label) {
  file.add_attributes(merged(describe(label.units), describe(label.exam)));
  if (!label.placement) {
    return;
  }
  file.add("/affine_lps_mm", affine_of(*label.placement), {4, 4});
  file.add_attributes(describe(*label.placement));
  file.add_attributes(describe(spacing_of(*label.placement)));
}

}  // namespace

std::optional<Placement> load_affine(const Reader& file) {
  const std::optional<Dataset> dataset = file.find({"/affine_lps_mm"});
  if (!dataset) {
    return std::nullopt;
  }
  if (dataset->shape() != Extents{4, 4}) {
    throw InputError(dataset->shape_text(), ": it must be [4, 4]");
  }
  Placement placement = from_affine(dataset->read_doubles());
  placement.has_position = true;
  return find_knowledge(file.attributes(), placement);
}

bool has_image(const Reader& file) { return file.has({"/image"}); }

ImageHeader load_image_header(const Reader& file) {
  return {image_shape(file.require({"/image"})), find_spacing(file.attributes())};
}

Image load_image(const Reader& file, const std::optional<Range>& chosen) {
  const Dataset image = file.require({"/image"});
  const ImageShape shape = image_shape(image);
  const Range slices = select_slices(chosen, shape.slices);
  return {{slices.size(), shape.ny, shape.nx},
          image.rank() == 3 ? image.read_floats(Slab{0, slices}) : image.read_floats()};
}

Volume load_volume(const Reader& file) {
  const ImageHeader header = load_image_header(file);
  const Attributes attributes = file.attributes();
  std::optional<Placement> placement = load_affine(file);
  if (!placement && header.spacing.voxel_size_mm && header.spacing.slice_size_mm) {
    placement = centred_placement(header.shape, header.spacing);
  }
  return {load_image(file, std::nullopt), placement, find_units(attributes), find_exam(attributes)};
}

void store_image(Writer& file, const VolumeView& volume) {
  const ImageShape& shape = volume.image.shape();
  file.add("/image", volume.image.values(), {shape.slices, shape.ny, shape.nx});
  if (volume.deviation != nullptr) {
    file.add("/std", volume.deviation->values(), {shape.slices, shape.ny, shape.nx});
  }
  store_label(file, {volume.placement, volume.units, volume.exam});
}

Index reserve_image(Writer& file, const ImageShape& shape, const VolumeLabel& label) {
  const Index offset = file.reserve_floats("/image", {shape.slices, shape.ny, shape.nx});
  store_label(file, label);
  return offset;
}

}  // namespace osem::hdf5
