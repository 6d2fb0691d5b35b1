#include "projector/tables/cpu/columns.hpp"

#include <array>
#include <utility>

#include "data/support/parallel.hpp"

namespace osem::cpu {
namespace {

constexpr std::array one{1.0F};
constexpr AxialBand no_blur{one};

ColumnBlocks cut_into_blocks(std::span<const Chunk> chunks, Index lanes) {
  ColumnBlocks blocks;
  for (Index chunk = 0; chunk < std::ssize(chunks); ++chunk) {
    const auto& [slices, width] = chunks[chunk];
    for (Index offset = 0; offset < width;) {
      const Index vectors = std::min((width - offset) / lanes, std::ssize(blocks) - 1);
      blocks[vectors].push_back({chunk, width, offset, slices.begin + offset});
      offset += std::max<Index>(vectors * lanes, 1);
    }
  }
  return blocks;
}

}  // namespace

Columns::Columns(const CpuPlan& system, Workspace& workspace, const Layout& layout,
                 const AttenuationSlices& attenuation, int threads)
    : plan_(system.first),
      spare_slices_{layout.shape().slices, layout.pitch()},
      pitch_(round_up(layout.pitch(), padding)),
      margin_(round_up(system.tables.shape().axial_taps / 2 + 1, padding)),
      kernels_(best_column_kernels()),
      blocks_(cut_into_blocks(layout.chunks(), kernels_.lanes)),
      ones_(pitch_, 1.0F),
      scratch_(threads) {
  const Index taps = system.tables.shape().axial_taps;
  for (Index row = 0; taps > 0 && row < system.tables.shape().lsf_rows; ++row) {
    const std::span<const float> whole = system.tables.lsf_axial().subspan(row * taps, taps);
    const Range band = nonzero_range(whole, {0, taps});
    std::vector<float> weights(whole.begin() + band.begin, whole.begin() + band.end);
    weights.resize(weights.size() | 1U);
    if (weights_.empty() || weights != weights_.back()) {
      weights_.push_back(std::move(weights));
    }
    bands_.push_back({weights_.back(), band.size() > 0 ? band.begin - taps / 2 : 0});
  }
  for (Scratch& scratch : scratch_) {
    scratch.columns.resize(plan_.tiles().places());
    scratch.lines.assign(margin_ + lines_at_once * (pitch_ + margin_) + padding, 0.0F);
  }
  if (attenuation.map != nullptr) {
    attenuator_.emplace(system, workspace, attenuation, pitch_, threads);
  }
}

TileColumns Columns::tile_columns(Index slot, Index tile) {
  Scratch& scratch = scratch_[thread_index()];
  const std::span<const Entry> entries = plan_.view(slot, tile).entries;
  const std::span<Column> columns = std::span(scratch.columns).first(entries.size());
  const Attenuator::Factors factors = attenuator_ ? attenuator_->factors(slot, tile) : Attenuator::Factors{};
  const float* next = factors.columns.data();
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const Index meets_matter = factors.meets_matter != nullptr ? factors.meets_matter[index] : 0;
    columns[index] = {entries[index].place(), bands_.empty() ? no_blur : bands_[plan_.row(entries[index])],
                      meets_matter != 0 ? next : ones_.data()};
    next += meets_matter * pitch_;
  }
  return {&blocks_, spare_slices_, columns, &scratch.lines[margin_], pitch_ + margin_};
}

void Columns::spread(Index slot, Index tile, const float* const* from, float* const* to) {
  kernels_.spread(tile_columns(slot, tile), from, to);
}

void Columns::gather(Index slot, Index tile, const float* const* from, float* const* to) {
  kernels_.gather(tile_columns(slot, tile), from, to);
}

}  // namespace osem::cpu
