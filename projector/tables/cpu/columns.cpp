#include "projector/tables/cpu/columns.hpp"

#include <algorithm>
#include <array>

#include "data/support/parallel.hpp"

namespace osem::cpu {
namespace {

/// The zeros on each side of a line.
Index margin(const CpuPlan& system) { return round_up(system.tables.shape().axial_taps / 2 + 1, padding); }

Index line_floats(const CpuPlan& system, Index pitch) {
  return margin(system) + system.first.tiles().places() * (pitch + margin(system)) + padding;
}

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
      has_blur_(system.tables.shape().axial_taps > 0),
      spare_slices_{layout.shape().slices, layout.pitch()},
      pitch_(round_up(layout.pitch(), padding)),
      margin_(margin(system)),
      kernels_(best_column_kernels()),
      blocks_(cut_into_blocks(layout.chunks(), kernels_.lanes)),
      ones_(pitch_, 1.0F),
      scratch_(threads) {
  const Index taps = system.tables.shape().axial_taps;
  const auto row = [&](Index index) { return system.tables.lsf_axial().subspan(index * taps, taps); };
  for (Index index = 0; has_blur_ && index < system.tables.shape().lsf_rows; ++index) {
    if (index == 0 || !std::ranges::equal(row(index), row(index - 1))) {
      add_response(row(index));
    }
    response_of_row_.push_back(static_cast<std::int32_t>(responses_.size() - 1));
  }
  if (!has_blur_) {
    add_response(std::array{1.0F});
  }
  for (Scratch& scratch : scratch_) {
    scratch.columns.resize(plan_.tiles().places());
  }
  if (attenuation.map != nullptr) {
    attenuator_.emplace(system, workspace, attenuation, pitch_, threads);
  }
  const ThreadLimit limit(threads);
  parallel_for(is_active() ? threads : 0,
               [&](Index thread) { scratch_[thread].lines.assign(line_floats(system, pitch_), 0.0F); });
}

Index Columns::bytes(const CpuPlan& system, Index width, bool is_attenuated, int threads) {
  const TableShape& shape = system.tables.shape();
  const Index pitch = round_up(width, padding);
  const Index responses = shape.axial_taps > 0 ? shape.lsf_rows * (pitch + shape.axial_taps) : 0;
  const Index lines = is_attenuated || shape.axial_taps > 0 ? threads * line_floats(system, pitch) : 0;
  return (responses + lines) * Index{sizeof(float)} + (is_attenuated ? Attenuator::bytes(system, pitch) : 0);
}

void Columns::add_response(std::span<const float> row) {
  const Range band = nonzero_range(row, {0, std::ssize(row)});
  Response& response = responses_.emplace_back(Response{.weights{row.begin() + band.begin, row.begin() + band.end},
                                                        .first = band.size() > 0 ? band.begin - std::ssize(row) / 2 : 0,
                                                        .seen = std::vector<float>(pitch_)});
  response.weights.resize(response.weights.size() | 1U);
  const Index slices = spare_slices_.begin;
  for (Index tap = 0; tap < band.size(); ++tap) {
    const Index shift = response.first + tap;
    const float weight = response.weights[tap];
    for (Index slice = std::max<Index>(0, -shift); slice < std::min(slices, slices - shift); ++slice) {
      response.seen[slice] += weight;
    }
  }
}

float* Columns::lines() { return &scratch_[thread_index()].lines[margin_]; }

template <class Adjust>
std::span<const Column> Columns::list_columns(Index slot, Index tile, Adjust adjust) {
  const std::span<const Entry> entries = plan_.view(slot, tile).entries;
  const std::span<Column> columns = std::span(scratch_[thread_index()].columns).first(entries.size());
  const Attenuator::Factors factors = attenuator_ ? attenuator_->factors(slot, tile) : Attenuator::Factors{};
  const float* next = factors.columns.data();
  for (Index index = 0; index < std::ssize(columns); ++index) {
    const Index meets_matter = factors.meets_matter != nullptr ? factors.meets_matter[index] : 0;
    Response& response = responses_[has_blur_ ? response_of_row_[plan_.row(entries[index])] : 0];
    columns[index] = {
        entries[index].place(), {response.weights, response.first}, meets_matter != 0 ? next : ones_.data(), nullptr};
    adjust(columns[index], index, response);
    next += meets_matter * pitch_;
  }
  return columns;
}

void Columns::spread(Index slot, Index tile, const float* const* from, float* const* to) {
  const auto take_turns = [first = lines(), stride = line_stride()](Column& column, Index index,
                                                                    Response& /*response*/) {
    column.line = first + index % lines_at_once * stride;
  };
  kernels_.spread({&blocks_, spare_slices_, list_columns(slot, tile, take_turns)}, from, to);
}

void Columns::gather(Index slot, Index tile, float* const* to) {
  const auto by_place = [first = lines(), stride = line_stride()](Column& column, Index /*index*/,
                                                                  Response& /*response*/) {
    column.line = first + column.place * stride;
  };
  kernels_.gather({&blocks_, spare_slices_, list_columns(slot, tile, by_place)}, to);
}

/// The blur of a uniform column is its value times `seen`, which is that line under a band of one tap.
void Columns::gather_uniform(Index slot, Index tile, const float* values, float* const* to) {
  const auto scale_seen = [values](Column& column, Index /*index*/, Response& response) {
    column.band = {{values + column.place, 1}};
    column.line = response.seen.data();
  };
  kernels_.gather({&blocks_, {}, list_columns(slot, tile, scale_seen)}, to);
}

}  // namespace osem::cpu
