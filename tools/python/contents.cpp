#include "tools/python/contents.hpp"

#include <cmath>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/validity.hpp"

namespace osem::python {
namespace {

nb::object checked(PyObject* made) {
  if (made == nullptr) {
    nb::raise_python_error();
  }
  return nb::steal(made);
}

/// An array of the values that `owner` holds.
template <class Owner, class Value>
nb::object give_away(std::unique_ptr<Owner> owner, std::span<Value> values, std::initializer_list<Index> shape) {
  if (values.empty()) {
    return nb::none();
  }
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  const nb::capsule keeper(owner.release(), [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return nb::cast(nb::ndarray<nb::numpy, Value>(values.data(), sizes.size(), sizes.data(), keeper));
}

template <class Vector>
nb::object array_of(Vector values, std::initializer_list<Index> shape) {
  auto owner = std::make_unique<Vector>(std::move(values));
  const std::span all(*owner);
  return give_away(std::move(owner), all, shape);
}

nb::object array_of(Image image) {
  const auto [slices, ny, nx] = image.shape();
  auto owner = std::make_unique<Image>(std::move(image));
  const std::span all = owner->values();
  return give_away(std::move(owner), all, {slices, ny, nx});
}

nb::object or_none(const std::optional<double>& value) { return value ? nb::cast(*value) : nb::none(); }

nb::object affine_array(const Placement& placement) {
  const std::array<double, 16> affine = affine_of(placement);
  return array_of(std::vector(affine.begin(), affine.end()), {4, 4});
}

Placement placement_from(nb::handle volume) {
  const auto affine =
      nb::cast<nb::ndarray<const double, nb::shape<4, 4>, nb::c_contig, nb::device::cpu>>(volume.attr("affine"));
  Placement placement = from_affine(std::span<const double, 16>(affine.data(), 16));
  placement.has_position = nb::cast<bool>(volume.attr("has_position"));
  return placement;
}

nb::list rows_of(const RegionTable& table) {
  nb::list rows;
  for (const RegionRow& row : table.rows) {
    nb::dict cells;
    cells["label"] = row.label;
    cells["voxels"] = row.voxels;
    cells["volume_ml"] = or_none(row.volume_ml);
    for (const auto& [name, member] : {std::pair("total", &RegionValues::total), std::pair("mean", &RegionValues::mean),
                                       std::pair("maximum", &RegionValues::maximum)}) {
      cells[name] = row.values.*member;
      cells[to_python(text(name, "_std"))] = row.deviations ? nb::cast(*row.deviations.*member) : nb::none();
    }
    rows.append(cells);
  }
  return rows;
}

std::span<const float> stack_from(nb::handle values, const char* name, const ScanShape& shape) {
  if (values.is_none()) {
    return {};
  }
  const auto array = nb::cast<HostArray<float, 3>>(values, false);
  const std::int64_t* own = array.shape_ptr();
  if (ScanShape{own[0], own[1], own[2]} != shape) {
    throw InputError(name, " is ", extents_text({own[0], own[1], own[2]}), " but the scan's [slices, views, bins] is ",
                     extents_text({shape.slices, shape.views, shape.bins}), ": give it the same shape");
  }
  return values_of(array);
}

std::vector<double> per_view_from(nb::handle scan, const char* name, Index views) {
  if (scan.attr(name).is_none()) {
    return {};
  }
  const auto array = nb::cast<HostArray<double, 1>>(scan.attr(name));
  const std::span values = values_of(array);
  if (std::ssize(values) != views) {
    throw InputError(name, " has ", values.size(), " values but the scan has ", views, " views: it needs one a view");
  }
  if (const auto bad = find_bad(values, [](double value) { return !std::isfinite(value); })) {
    throw InputError(name, "[", *bad, "] is ", values[*bad], ": every value must be finite");
  }
  return {values.begin(), values.end()};
}

}  // namespace

nb::object to_python(const std::string& words) {
  return checked(PyUnicode_DecodeUTF8(words.data(), std::ssize(words), "surrogateescape"));
}

std::string text_from(nb::handle str_or_bytes) {
  const auto bytes =
      nb::cast<nb::bytes>(nb::isinstance<nb::bytes>(str_or_bytes)
                              ? nb::borrow(str_or_bytes)
                              : checked(PyUnicode_AsEncodedString(str_or_bytes.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

nb::dict to_python(const Attributes& attributes) {
  nb::dict dict;
  for (const auto& [name, value] : attributes) {
    const Index* whole = std::get_if<Index>(&value);
    const double* number = std::get_if<double>(&value);
    dict[to_python(name)] = whole != nullptr    ? nb::cast(*whole)
                            : number != nullptr ? nb::cast(*number)
                                                : to_python(std::get<std::string>(value));
  }
  return dict;
}

Attributes attributes_from(nb::handle dict) {
  Attributes attributes;
  for (const auto& [key, value] : nb::cast<nb::dict>(dict)) {
    const std::string name = text_from(key);
    if (nb::isinstance<nb::str>(value)) {
      attributes[name] = text_from(value);
    } else if (Index whole = 0; PyIndex_Check(value.ptr()) != 0 && nb::try_cast(value, whole)) {
      attributes[name] = whole;
    } else if (double number = 0; nb::try_cast(value, number)) {
      attributes[name] = number;
    } else if (!value.is_none()) {
      throw InputError(name, " is ", nb::repr(value).c_str(), ": give a number or a string");
    }
  }
  return attributes;
}

nb::dict to_python(Result results) {
  Volume& volume = results.volume;
  nb::dict fields;
  fields["image"] = array_of(std::move(volume.image));
  fields["affine"] = volume.placement ? affine_array(*volume.placement) : nb::none();
  fields["has_position"] = volume.placement && volume.placement->has_position;
  fields["units"] = to_python(find_text(describe(volume.units), "units"));
  fields["study"] = to_python(describe(volume.exam));
  fields["settings"] = to_python(without_identity(results.settings));
  fields["std"] = results.deviation ? array_of(std::move(*results.deviation)) : nb::none();
  fields["regions"] = results.regions ? rows_of(*results.regions) : nb::list();
  return fields;
}

nb::dict to_python(const ScanHeader& header, std::vector<ScanArrays> windows, Index shown) {
  const ScanShape& shape = header.shape;
  const ScanGeometry& geometry = header.geometry;
  const auto stack = [&](Buffer<float>& values) {
    return array_of(std::move(values), {shape.slices, shape.views, shape.bins});
  };
  nb::list counts;
  for (ScanArrays& window : windows) {
    counts.append(stack(window.counts));
  }
  nb::dict fields;
  fields["windows"] = counts;
  fields["window"] = shown + 1;
  fields["projections"] = counts[shown];
  fields["additive"] = stack(windows.front().additive);
  fields["slice_normalization"] = stack(windows.front().slice_normalization);
  fields["angles_deg"] = array_of(geometry.angles_deg, {shape.views});
  fields["radius_mm"] = array_of(geometry.radius_mm, {shape.views});
  fields["view_duration_s"] = array_of(header.acquisition.view_duration_s, {shape.views});
  fields["view_start_s"] = array_of(header.acquisition.view_start_s, {shape.views});
  fields["bin_size_mm"] = or_none(geometry.bin_size_mm);
  fields["slice_size_mm"] = or_none(geometry.slice_size_mm);
  fields["centre_bin"] = or_none(geometry.centre_bin);
  fields["acquisition"] = to_python(describe(header.acquisition));
  return fields;
}

Image image_from(nb::handle array) {
  const auto image = nb::cast<HostArray<float, 3>>(array);
  const ImageShape shape{image.shape_ptr()[0], image.shape_ptr()[1], image.shape_ptr()[2]};
  check_shape(shape);
  return {shape, Buffer<float>(image.data(), image.data() + image.size())};
}

Volume volume_from(nb::handle volume) {
  const std::string word = text_from(volume.attr("units"));
  const Units units = find_units({{"units", word}});
  if (units == Units::unknown && !word.empty()) {
    throw InputError("units is '", word, "': give counts, Bq/ml, HU or 1/cm, or leave it out");
  }
  return {image_from(volume.attr("image")),
          volume.attr("affine").is_none() ? std::nullopt : std::optional(placement_from(volume)), units,
          find_exam(attributes_from(volume.attr("study")))};
}

ScanView scan_from(nb::handle scan) {
  const auto counts = nb::cast<HostArray<float, 3>>(scan.attr("projections"), false);
  const ScanShape shape{counts.shape_ptr()[0], counts.shape_ptr()[1], counts.shape_ptr()[2]};
  check_shape(shape);
  nb::dict numbers;
  for (const char* name : {"bin_size_mm", "slice_size_mm", "centre_bin"}) {
    numbers[name] = scan.attr(name);
  }
  const Attributes sizes = attributes_from(numbers);
  ScanView view{
      .shape = shape,
      .spans{.counts = values_of(counts),
             .additive = stack_from(scan.attr("additive"), "additive", shape),
             .slice_normalization = stack_from(scan.attr("slice_normalization"), "slice_normalization", shape)},
      .geometry{.angles_deg = per_view_from(scan, "angles_deg", shape.views),
                .radius_mm = per_view_from(scan, "radius_mm", shape.views),
                .bin_size_mm = find_length(sizes, "bin_size_mm"),
                .slice_size_mm = find_length(sizes, "slice_size_mm"),
                .centre_bin = find_number(sizes, "centre_bin")},
      .acquisition = find_acquisition(attributes_from(scan.attr("acquisition")))};
  view.acquisition.view_duration_s = per_view_from(scan, "view_duration_s", shape.views);
  view.acquisition.view_start_s = per_view_from(scan, "view_start_s", shape.views);
  check_normalization(shape, view.spans.slice_normalization);
  const nb::tuple windows = nb::cast<nb::tuple>(scan.attr("windows"));
  for (const nb::handle window : windows) {
    view.more_counts.push_back(stack_from(window, "a window", shape));
  }
  view.spans.counts = view.more_counts.front();
  view.more_counts.erase(view.more_counts.begin());
  if (view.acquisition.windows.size() != windows.size() || view.acquisition.time_slots != 1) {
    throw InputError("holds ", windows.size(), " energy windows of one time slot, but its acquisition has ",
                     view.acquisition.windows.size(), " of ", view.acquisition.time_slots);
  }
  return view;
}

}  // namespace osem::python
