#include "projector/combined.hpp"

#include <algorithm>
#include <cmath>

#include "data/support/error.hpp"

namespace osem {
namespace {

const Operator& first_of(const Operators& parts) {
  if (parts.empty()) {
    throw InputError("there are no operators to combine");
  }
  return *parts.front();
}

/// The parts, each taking the first one's image.
Operators on_one_image(Operators parts) {
  const Operator& first = first_of(parts);
  for (std::shared_ptr<Operator>& part : parts) {
    if (&part->workspace() != &first.workspace() || part->image().shape() != first.image().shape()) {
      throw InputError("operators that are combined need one workspace and one shape of image");
    }
    if (part->subsets() != first.subsets()) {
      throw InputError("one scan has ", first.subsets(), " subsets and another ", part->subsets(),
                       ": give one number with {subsets}");
    }
    if (part->image() != first.image()) {
      part = std::make_shared<Crop>(part, Cut{first.image().shape()}, first.image().packing());
    }
  }
  return parts;
}

std::vector<ScanForm> all_scans(const Operators& parts) {
  std::vector<ScanForm> scans;
  for (const std::shared_ptr<Operator>& part : parts) {
    scans.insert(scans.end(), part->scans().begin(), part->scans().end());
  }
  return scans;
}

/// The first term's, with the longest reach of any.
std::vector<ScanForm> common_scans(const Operators& terms) {
  std::vector<ScanForm> scans = first_of(terms).scans();
  const auto shape_of = [](const ScanForm& scan) { return scan.layout.shape(); };
  for (const std::shared_ptr<Operator>& term : terms) {
    if (!std::ranges::equal(term->scans(), scans, {}, shape_of, shape_of)) {
      throw InputError("the terms of a sum need scans of the same shapes");
    }
    for (std::size_t index = 0; index < scans.size(); ++index) {
      const std::optional<Index> own = term->scans()[index].reach;
      scans[index].reach = own && scans[index].reach ? std::max(own, scans[index].reach) : std::nullopt;
    }
  }
  return scans;
}

AxisWeights overlaps(const Cut::Axis& axis, Index part_size, Index whole_size) {
  constexpr double rounding = 1e-6;
  AxisWeights weights{part_size, whole_size};
  for (Index part = 0; part < part_size; ++part) {
    // Here the whole's voxel i runs from i to i + 1.
    const double low = axis.first + static_cast<double>(part) * axis.step + 0.5 - std::abs(axis.step) / 2;
    const double high = low + std::abs(axis.step);
    for (Index whole = std::max<Index>(0, std::llround(std::floor(low)));
         whole < whole_size && static_cast<double>(whole) < high; ++whole) {
      const double share = std::min(high, static_cast<double>(whole + 1)) - std::max(low, static_cast<double>(whole));
      if (share > rounding) {
        weights.entries.push_back({part, whole, share});
      }
    }
  }
  return weights;
}

std::array<AxisWeights, 3> overlaps(const Cut& cut, const ImageShape& part, bool transposed) {
  std::array axes{overlaps(cut.axes[0], part.nx, cut.whole.nx), overlaps(cut.axes[1], part.ny, cut.whole.ny),
                  overlaps(cut.axes[2], part.slices, cut.whole.slices)};
  for (AxisWeights& axis : axes) {
    axis = transposed ? axis.transposed() : axis;
  }
  return axes;
}

std::vector<ScanForm> facing_whole(std::vector<ScanForm> scans, const Cut::Axis& z) {
  for (ScanForm& scan : scans) {
    scan.first_slice = z.first + scan.first_slice * z.step;
    scan.slices_per_row *= z.step;
    if (scan.reach) {
      scan.reach = std::llround(std::ceil(static_cast<double>(*scan.reach + 1) * std::abs(z.step)));
    }
  }
  return scans;
}

}  // namespace

Stack::Stack(const Operators& parts)
    : Operator(first_of(parts).workspace(), first_of(parts).image(), all_scans(parts), first_of(parts).subsets()),
      parts_(on_one_image(parts)) {}

template <class Scans, class Visit>
void Stack::for_each_part(std::span<Scans> all, Visit visit) {
  for (const std::shared_ptr<Operator>& part : parts_) {
    visit(*part, all.first(part->scans().size()));
    all = all.subspan(part->scans().size());
  }
}

void Stack::forward(Index subset, const Array& x, std::span<Array> y) {
  for_each_part(y, [&](Operator& part, auto own) { part.forward(subset, x, own); });
}

void Stack::back(Index subset, std::span<const Array> y, Array& x) {
  for_each_part(y, [&](Operator& part, auto own) { part.back(subset, own, x); });
}

void Stack::correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction) {
  for_each_part(y, [&](Operator& part, auto own) { part.correct(subset, x, own, correction); });
}

void Stack::restrict_to(std::span<const std::uint8_t> columns) {
  std::ranges::for_each(parts_, [&](const std::shared_ptr<Operator>& part) { part->restrict_to(columns); });
}

Sum::Sum(const Operators& terms)
    : Operator(first_of(terms).workspace(), first_of(terms).image(), common_scans(terms), first_of(terms).subsets()),
      terms_(on_one_image(terms)) {}

void Sum::forward(Index subset, const Array& x, std::span<Array> y) {
  terms_.front()->forward(subset, x, y);
  for (const std::shared_ptr<Operator>& term : std::span(terms_).subspan(1)) {
    std::vector<Array> own = term->make_projections();
    term->forward(subset, x, own);
    for (std::size_t scan = 0; scan < y.size(); ++scan) {
      y[scan].add(own[scan]);
    }
  }
}

void Sum::back(Index subset, std::span<const Array> y, Array& x) {
  for (const std::shared_ptr<Operator>& term : terms_) {
    if (std::ranges::equal(term->scans(), y, {}, &ScanForm::layout, &Array::layout)) {
      term->back(subset, y, x);
      continue;
    }
    std::vector<Array> own = term->make_projections();
    for (std::size_t scan = 0; scan < y.size(); ++scan) {
      own[scan].add(y[scan]);
    }
    term->back(subset, own, x);
  }
}

Crop::Crop(const std::shared_ptr<Operator>& part, const Cut& cut, const std::optional<Packing>& packing)
    : Operator(part->workspace(), Layout(cut.whole, packing.value_or(part->image().packing())),
               facing_whole(part->scans(), cut.axes[2]), part->subsets()),
      part_(part),
      keeps_columns_(cut.axes[0] == Cut::Axis{} && cut.axes[1] == Cut::Axis{} &&
                     image().with_slices(1).shape() == part->image().with_slices(1).shape()),
      to_part_(workspace(), overlaps(cut, part->image().shape(), false)),
      to_whole_(workspace(), overlaps(cut, part->image().shape(), true)) {}

Array Crop::part_of(const Array& x) const {
  Array own(workspace(), part_->image());
  to_part_.add(x, own);
  return own;
}

void Crop::forward(Index subset, const Array& x, std::span<Array> y) { part_->forward(subset, part_of(x), y); }

void Crop::back(Index subset, std::span<const Array> y, Array& x) {
  Array own(workspace(), part_->image());
  part_->back(subset, y, own);
  to_whole_.add(own, x);
}

void Crop::correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction) {
  Array own(workspace(), part_->image());
  part_->correct(subset, part_of(x), y, own);
  to_whole_.add(own, correction);
}

void Crop::restrict_to(std::span<const std::uint8_t> columns) {
  part_->restrict_to(columns.first(keeps_columns_ ? columns.size() : 0));
}

}  // namespace osem
