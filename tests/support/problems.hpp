// Seeded tables, images and scans for the back ends' tests.
#pragma once

#include <cstdint>

#include "data/image.hpp"
#include "data/scan.hpp"
#include "data/tables.hpp"

namespace osem::testing {

enum class Rows {
  narrow,     ///< Gaussians of 15 taps.
  tails,      ///< The same with smooth tails over the whole row: of low rank.
  full_rank,  ///< Those, with noise on every entry.
};

/// Parallel views over 180 degrees of an n x n grid whose voxels are bins / n bins wide.
Tables scanner_tables(Index n, Index views, Index bins, Rows rows, Index lsf_rows = 60);

/// No geometry: odd sizes, random U and S, lopsided rows of up to `most_taps` taps, an empty row, dead bins of every
/// kind, and a voxel 0 that no view sees.
Tables scrambled_tables(std::uint64_t seed, Index most_taps = 1000);

/// Adds lopsided axial rows of different lengths.
Tables with_axial(const Tables& tables, Index taps);
/// Random matter with air on two sides, seen from all round, with some detectors inside the grid.
std::shared_ptr<const AttenuationMap> random_attenuation(const Tables& tables, Index slices, std::uint64_t seed = 9);

Buffer<float> random_values(Index count, std::uint64_t seed, float lowest = 0, float highest = 1);
Image random_image(const Tables& tables, Index slices, std::uint64_t seed);

/// Poisson counts of a random image.
Buffer<float> random_counts(const Tables& tables, Index slices, std::uint64_t seed);
Scan make_scan(const Tables& tables, ScanArrays arrays);

Buffer<float> noisy(Buffer<float> means, std::uint64_t seed);
Buffer<float> scaled(Buffer<float> values, float factor);
/// A cylinder of this value, with `hot` in a rod off its axis.
Image cylinder(Index slices, Index side, float value, float hot);

double sum(std::span<const float> values);
double dot(std::span<const float> left, std::span<const float> right);
bool same_bits(std::span<const float> left, std::span<const float> right);

}  // namespace osem::testing
