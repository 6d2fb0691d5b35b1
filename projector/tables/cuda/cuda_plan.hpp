// The GPU's plan for a set of tables.
#pragma once

#include <optional>

#include "projector/tables/cuda/axial_plan.hpp"
#include "projector/tables/cuda/device_matrix.hpp"
#include "projector/tables/cuda/separable_matrix.hpp"

namespace osem::cuda {

struct DeviceAxial {
  DeviceAxial(const Device& device, const Tables& tables, const AxialPlan& plan)
      : rows(device, tables.u()),
        spread(device, plan.spread),
        gather(device, plan.gather),
        reaches(device, plan.reaches),
        centre(plan.centre) {}

  DeviceArray<std::int32_t> rows;
  DeviceArray<float> spread;
  DeviceArray<float> gather;
  DeviceArray<std::int32_t> reaches;
  int centre;
};

struct CudaPlan {
  CudaPlan(const Factors& factors, const Subsets& planned_subsets, const ProjectorOptions& options);

  /// The matrix that meets the detector.
  [[nodiscard]] const DeviceMatrix& last() const { return basis ? *basis : *first; }
  /// A batch's slices are padded to a multiple of this.
  [[nodiscard]] int pitch_step() const { return separable ? 16 : strategy.pitch_step(); }
  [[nodiscard]] std::string description() const;

  TableShape shape;
  Subsets subsets;
  Index rank;  ///< Only with a basis.
  std::optional<Index> attenuation_cache_bytes;
  Device device;
  Strategy strategy;
  std::optional<SeparableMatrix> separable;  ///< If there is one, there are none of the next three.
  std::optional<DeviceMatrix> first;
  std::optional<DeviceMatrix> basis;
  std::optional<DeviceAxial> axial;
  DeviceArray<float> normalization;
  DeviceArray<std::int32_t> order;
};

}  // namespace osem::cuda
