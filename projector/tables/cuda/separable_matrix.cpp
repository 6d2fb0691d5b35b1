#include "projector/tables/cuda/separable_matrix.hpp"

namespace osem::cuda {

SeparableMatrix::SeparableMatrix(const Device& device, const BandedMatrix& matrix, SeparablePlan plan)
    : reach_(plan.reach),
      ray_count_(plan.ray_count),
      voxels_(static_cast<int>(matrix.voxels())),
      row_quads_(static_cast<int>(band_quads(matrix.taps))),
      slots_(std::ssize(plan.rays) / ray_count_),
      patches_(std::move(plan.patches)),
      weights_(device, plan.weights),
      shifted_(device, plan.shifted),
      entries_(device, plan.entries),
      rays_(device, plan.rays),
      patch_voxels_(device, patches_),
      patch_views_(device, plan.patch_views) {}

Index SeparableMatrix::restriction_bytes() const {
  return slots_ * static_cast<Index>(voxels_ * sizeof(RayEntry) + ray_count_ * sizeof(Ray)) + Index{5} * voxels_;
}

Restriction SeparableMatrix::restrict_to(std::span<const std::uint8_t> kept, Workspace& workspace,
                                         Stream stream) const {
  std::vector<std::int32_t> chosen;
  for (std::int32_t patch = 0; patch < std::ssize(patches_); ++patch) {
    if (std::ranges::any_of(patches_[patch].values,
                            [&](std::int32_t voxel) { return voxel >= 0 && kept[voxel] != 0; })) {
      chosen.push_back(patch);
    }
  }
  chosen.resize(std::max<std::size_t>(chosen.size(), 1));  // A launch needs a block.
  const Index bytes = slots_ * voxels_ * Index{sizeof(RayEntry)};
  Restriction own{std::static_pointer_cast<RayEntry>(workspace.take(bytes)),
                  std::static_pointer_cast<Ray>(workspace.take(slots_ * ray_count_ * Index{sizeof(Ray)})),
                  workspace.take_copy<std::int32_t>(chosen), static_cast<int>(chosen.size())};
  thin_rays({entries_.data(), rays_.data(), workspace.take_copy(kept).get(), own.entries.get(), own.rays.get(), voxels_,
             ray_count_},
            slots_, stream);
  workspace.wait();  // Kernels read their plans before they wait for the kernel before them.
  return own;
}

SeparableArguments SeparableMatrix::arguments(const SeparablePass& pass) const {
  const bool attenuated = pass.attenuation.codes != nullptr;
  const CodedAttenuation none{reinterpret_cast<std::uint16_t*>(weights_.data()), weights_.data()};
  return {reach_,     weights_.data(), attenuated ? pass.attenuation : none, attenuated ? 1 : 0,
          pass.order, pass.layout,     static_cast<int>(pass.slots.size())};
}

RaySums SeparableMatrix::forward(const SeparablePass& pass, const float* image, float* sums, Stream stream) const {
  const Restriction* only = pass.restriction;
  const RayEntry* entries = (only != nullptr ? only->entries.get() : entries_.data()) + pass.slots.begin * voxels_;
  const Ray* rays = (only != nullptr ? only->rays.get() : rays_.data()) + pass.slots.begin * ray_count_;
  forward_rays({arguments(pass), entries, rays, ray_count_, image, sums}, stream);
  return {sums, rays, reach_};
}

void SeparableMatrix::back(const SeparablePass& pass, const Sinograms& sinograms, const ImageSink& sink,
                           Stream stream) const {
  const Restriction* only = pass.restriction;
  const auto patches = static_cast<int>(patches_.size());
  back_patches({arguments(pass), patch_voxels_.data(), patch_views_.data() + pass.slots.begin * patches, patches,
                only != nullptr ? only->patches.get() : nullptr, only != nullptr ? only->patch_count : patches,
                shifted_.data(), row_quads_, sinograms, sink},
               stream);
}

}  // namespace osem::cuda
