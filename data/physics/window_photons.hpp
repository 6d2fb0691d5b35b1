// Whose photons an energy window counts, and of which energies.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/acquisition.hpp"
#include "data/physics/nuclides.hpp"
#include "data/support/index.hpp"

namespace osem {

/// The tracer that window `index` shows, by the window's name and the photons within it. It may be one that only that
/// name mentions. A nuclide that osem knows has its usual name and osem's half-life.
std::optional<Tracer> window_tracer(const Acquisition& acquisition, Index index);

/// The only window, or else the only one that holds its tracer's usual photopeak. If none holds that, the tracer's
/// next photopeak stands in.
std::optional<Index> usual_window(const Acquisition& acquisition);

/// The nuclide's lines that the window counts, weighted by their yield, the crystal's efficiency and the share of their
/// peak that is within the window. If it holds none of them, the centre of each of its ranges.
/// If it has no energies, the nuclide's photopeak, provided that it has only one; otherwise nothing.
std::vector<PhotonLine> counted_lines(const EnergyWindow& window, const std::optional<Nuclide>& nuclide);

/// The one energy that stands for them all: 10 cm of water, a usual depth, lets as much of it through as of their sum.
std::optional<double> equivalent_kev(std::span<const PhotonLine> lines);

}  // namespace osem
