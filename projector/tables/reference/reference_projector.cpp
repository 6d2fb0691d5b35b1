#include "projector/tables/reference/reference_projector.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "data/model.hpp"
#include "projector/host_resampler.hpp"
#include "projector/penalty.hpp"

namespace osem {
namespace {

/// The columns of each LSF row outside which it is 0. Skipping those zeros is the reference's only shortcut.
std::vector<Range> nonzero_columns(const Tables& tables) {
  std::vector<Range> columns;
  for (Index row = 0; row < tables.shape().lsf_rows; ++row) {
    const std::span<const float> values = tables.lsf_row(row);
    const auto nonzero = [](float value) { return value != 0; };
    columns.push_back({std::find_if(values.begin(), values.end(), nonzero) - values.begin(),
                       values.rend() - std::find_if(values.rbegin(), values.rend(), nonzero)});
  }
  return columns;
}

/// exp(-integral of mu), as [slice][view][voxel].
std::vector<double> attenuation_factors(const AttenuationSlices& attenuation) {
  const AttenuationMap& map = *attenuation.map;
  const ImageShape& shape = map.mu_per_cm().shape();
  std::vector<double> factors;
  for (Index z = attenuation.slices.begin; z < attenuation.slices.end; ++z) {
    for (Index view = 0; view < map.views(); ++view) {
      for (Index voxel = 0; voxel < shape.ny * shape.nx; ++voxel) {
        const auto x = static_cast<int>(voxel % shape.nx);
        const auto y = static_cast<int>(voxel / shape.nx);
        double integral = 0;
        for (const RayStep& step : map.ray(view)) {
          const double length = length_before(step, map.depths()[view].at(x, y));
          if (length < 0 || x + step.dx < 0 || x + step.dx >= shape.nx || y + step.dy < 0 || y + step.dy >= shape.ny) {
            break;
          }
          integral += length * map.mu_per_cm(map.layer(view)).at(z, y + step.dy, x + step.dx);
        }
        factors.push_back(std::exp(-integral));
      }
    }
  }
  return factors;
}

class ReferenceWorkspace final : public Workspace {
 public:
  ReferenceWorkspace(const Projector& projector, Index slices)
      : tables_(projector.tables()),
        subsets_(projector.subsets()),
        slices_(slices),
        columns_(nonzero_columns(tables_)),
        image_(slices * tables_.shape().voxels()),
        correction_(image_.size()),
        ratio_(slices * tables_.shape().views * tables_.shape().bins),
        efficiency_(ratio_.size()) {
    write_corrections({}, {});
  }

  void fill_image(float value) override { std::ranges::fill(image_, value); }
  void write_image(std::span<const float> image) override { std::ranges::copy(image, image_.begin()); }
  void read_image(std::span<float> image) override { narrow(image_, image); }

  void write_corrections(std::span<const float> slice_normalization, const AttenuationSlices& attenuation) override {
    attenuation_ = attenuation.map == nullptr ? std::vector<double>() : attenuation_factors(attenuation);
    const std::span<const float> normalization = tables_.normalization();
    for (std::size_t bin = 0; bin < efficiency_.size(); ++bin) {
      efficiency_[bin] = bin_efficiency<double>(normalization[bin % normalization.size()]) *
                         (slice_normalization.empty() ? 1 : bin_efficiency<double>(slice_normalization[bin]));
    }
  }

  void write_scan(const ScanSpans& scan) override {
    write_corrections(scan.slice_normalization, scan.attenuation);
    counts_.assign(scan.counts.begin(), scan.counts.end());
    additive_.assign(scan.additive.begin(), scan.additive.end());
    additive_.resize(counts_.size());

    const std::vector<double> ones(counts_.size(), 1);
    std::vector<double> total(image_.size());
    sensitivity_.assign(subsets_.count(), total);
    for (Index subset = 0; subset < subsets_.count(); ++subset) {
      back_project(subsets_[subset], ones, sensitivity_[subset]);
      std::ranges::transform(total, sensitivity_[subset], total.begin(),
                             [](double sum, double part) { return sum + seen_part(part); });
    }
    total_sensitivity_.resize(total.size());
    narrow(total, total_sensitivity_);
  }

  std::span<const float> total_sensitivity() override { return total_sensitivity_; }

  void forward(std::span<float> projections) override {
    std::ranges::fill(ratio_, 0);
    forward_project(subsets_.order(), ratio_);
    narrow(ratio_, projections);
  }

  void back(std::span<const float> projections) override {
    std::ranges::copy(projections, ratio_.begin());
    back_project(subsets_.order(), ratio_, image_);
  }

  void forward_ratio(Index subset) override {
    std::ranges::fill(ratio_, 0);
    forward_project(subsets_[subset], ratio_);
    for (std::size_t bin = 0; bin < ratio_.size(); ++bin) {
      ratio_[bin] = count_ratio(counts_[bin], ratio_[bin] + additive_[bin]);
    }
  }

  void back_update(Index subset) override {
    back_project(subsets_[subset], ratio_, correction_);
    for (std::size_t voxel = 0; voxel < image_.size(); ++voxel) {
      image_[voxel] = em_update(image_[voxel], correction_[voxel], invert_sensitivity(sensitivity_[subset][voxel]));
    }
  }

  void write_support(std::span<const float> mean_sensitivity) override {
    mean_sensitivity_.assign(mean_sensitivity.begin(), mean_sensitivity.end());
    held_.assign(slices_, 0);
  }

  void back_penalised(Index subset, const Penalty& penalty) override {
    back_project(subsets_[subset], ratio_, correction_);
    const TableShape& shape = tables_.shape();
    const PaddedGrid grid{static_cast<int>(shape.ny), static_cast<int>(shape.nx), static_cast<int>(slices_)};
    std::vector<double> padded(grid.size(), no_voxel);
    const auto centre = [&](Index index) {
      return &padded[grid.index(static_cast<int>(index % shape.voxels()), static_cast<int>(index / shape.voxels()))];
    };
    for (Index index = 0; index < std::ssize(image_); ++index) {
      *centre(index) = padded_value(image_[index], mean_sensitivity_[index]);
    }
    for (Index index = 0; index < std::ssize(image_); ++index) {
      const Updated<double> updated = penalised_update<double>(
          penalty, {image_[index], correction_[index], invert_sensitivity(sensitivity_[subset][index]),
                    mean_sensitivity_[index], prior_sums(penalty, grid, centre(index))});
      image_[index] = updated.activity;
      held_[index / shape.voxels()] |= updated.held ? 1 : 0;
    }
  }

  std::vector<std::int32_t> held_slices() override { return held_; }

  void write_resampling(const Resampling& source) override { resampler_.emplace(source, 1); }

  void draw(std::uint32_t replicate) override {
    std::ranges::copy(resampler_->counts(replicate), counts_.begin());
    if (resampler_->draws_additive()) {
      std::ranges::copy(resampler_->additive(replicate), additive_.begin());
    }
  }

 private:
  /// Calls visit(index in the scan, index in the image, element of A) for one view of every slice.
  ///
  ///     A[r, p, d; z, v] = LSF[U[p, v], S[p, v] + d] / normalization[r, p, d]
  ///                        * LSF_axial[U[p, v], r - z + taps / 2] * attenuation[z, p, v]
  template <class Visit>
  void for_each_element(Index view, Visit visit) const {
    const TableShape& shape = tables_.shape();
    const Index half = shape.axial_taps / 2;
    for (Index z = 0; z < slices_; ++z) {
      for (Index voxel = 0; voxel < shape.voxels(); ++voxel) {
        const Index u = tables_.u()[view * shape.voxels() + voxel];
        const Index s = tables_.s()[view * shape.voxels() + voxel];
        const std::span<const float> lsf = tables_.lsf_row(u);
        const Range bins{std::max<Index>(0, columns_[u].begin - s), std::min(shape.bins, columns_[u].end - s)};
        const double attenuation =
            attenuation_.empty() ? 1 : attenuation_[(z * shape.views + view) * shape.voxels() + voxel];
        for (Index r = std::max<Index>(0, z - half); r < std::min(slices_, z + half + 1); ++r) {
          const double axial = shape.axial_taps == 0 ? 1 : tables_.lsf_axial()[u * shape.axial_taps + r - z + half];
          const Index row = (r * shape.views + view) * shape.bins;
          for (Index d = bins.begin; d < bins.end && axial != 0; ++d) {
            visit(row + d, z * shape.voxels() + voxel, lsf[s + d] * efficiency_[row + d] * (axial * attenuation));
          }
        }
      }
    }
  }

  /// Adds A x to the projections of these views. A view that is listed twice is still one set of rows of A.
  void forward_project(std::span<const std::int32_t> views, std::vector<double>& projections) const {
    for (auto view = views.begin(); view != views.end(); ++view) {
      if (std::find(views.begin(), view, *view) == view) {
        for_each_element(*view, [&](Index bin, Index voxel, double a) { projections[bin] += a * image_[voxel]; });
      }
    }
  }

  void back_project(std::span<const std::int32_t> views, const std::vector<double>& projections,
                    std::vector<double>& image) const {
    std::ranges::fill(image, 0);
    for (const Index view : views) {
      for_each_element(view, [&](Index bin, Index voxel, double a) { image[voxel] += a * projections[bin]; });
    }
  }

  static void narrow(const std::vector<double>& from, std::span<float> to) {
    std::ranges::transform(from, to.begin(), [](double value) { return static_cast<float>(value); });
  }

  Tables tables_;
  Subsets subsets_;
  Index slices_;
  std::vector<Range> columns_;
  std::vector<double> image_;
  std::vector<double> correction_;
  std::vector<double> ratio_;
  std::vector<double> efficiency_;
  std::vector<double> attenuation_;
  std::vector<double> counts_;
  std::vector<double> additive_;
  std::vector<std::vector<double>> sensitivity_;
  std::vector<float> total_sensitivity_;
  std::vector<double> mean_sensitivity_;
  std::vector<std::int32_t> held_;
  std::optional<HostResampler> resampler_;
};

class ReferenceProjector final : public Projector {
 public:
  using Projector::Projector;

  [[nodiscard]] std::string description() const override { return "reference (serial, float64)"; }
  [[nodiscard]] Index batch_slices(Index /*slices*/) const override { return 1; }
  [[nodiscard]] Footprint workspace_bytes(Index slices, ScanParts parts) const override {
    const TableShape& shape = tables().shape();
    // A vector that grows may briefly take three times its size.
    const Index images = subsets().count() + 4 + (parts.attenuation ? 3 * shape.views : 0);
    const Index penalty = parts.penalty ? 2 * (shape.ny + 2) * (shape.nx + 2) * (slices + 2) : 0;
    const Index doubles = slices * (images * shape.voxels() + 5 * shape.views * shape.bins) + penalty;
    return {.host = Index{sizeof(double)} * doubles + HostResampler::bytes(shape, slices, parts)};
  }
  [[nodiscard]] std::unique_ptr<Workspace> make_workspace(Index slices) const override {
    return std::make_unique<ReferenceWorkspace>(*this, slices);
  }
};

}  // namespace

std::unique_ptr<Projector> make_reference_projector(const Tables& tables, const Subsets& subsets) {
  return std::make_unique<ReferenceProjector>(tables, subsets);
}

}  // namespace osem
