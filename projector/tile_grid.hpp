// A slice cut into equal rectangles. Neighbouring voxels usually land on neighbouring bins, so a tile needs few.
#pragma once

#include <algorithm>
#include <bit>

#include "data/model.hpp"
#include "data/support/index.hpp"

namespace osem {

class TileGrid {
 public:
  /// Tiles of `voxels` places, a power of two, as square as the grid allows.
  TileGrid(Index ny, Index nx, Index voxels)
      : ny_(static_cast<int>(ny)), nx_(static_cast<int>(nx)), places_(static_cast<int>(voxels)) {
    const auto fitting = [](int side) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(side))); };
    const int square = 1 << ((std::countr_zero(static_cast<unsigned>(places_)) + 1) / 2);
    height_ = std::min(fitting(ny_), std::max(square, places_ / fitting(nx_)));
    width_bits_ = std::countr_zero(static_cast<unsigned>(places_ / height_));
    across_ = static_cast<int>(divide_up(nx_, places_ / height_));
    count_ = across_ * static_cast<int>(divide_up(ny_, height_));
  }

  [[nodiscard]] OSEM_HOST_DEVICE int count() const { return count_; }
  [[nodiscard]] OSEM_HOST_DEVICE int places() const { return places_; }

  /// The voxel at a place in a tile, or -1 where the tile overhangs the grid.
  [[nodiscard]] OSEM_HOST_DEVICE int voxel(int tile, int place) const {
    const int y = tile / across_ * height_ + (place >> width_bits_);
    const int x = (tile % across_ << width_bits_) + (place & ((1 << width_bits_) - 1));
    return y < ny_ && x < nx_ ? y * nx_ + x : -1;
  }

  /// Calls visit(place, voxel) for the tile's voxels.
  template <class Visit>
  void for_each_voxel(int tile, Visit visit) const {
    const int top = tile / across_ * height_;
    const int left = tile % across_ << width_bits_;
    for (int y = 0; y < std::min(height_, ny_ - top); ++y) {
      for (int x = 0; x < std::min(1 << width_bits_, nx_ - left); ++x) {
        visit((y << width_bits_) + x, (top + y) * nx_ + left + x);
      }
    }
  }

 private:
  int ny_;
  int nx_;
  int places_;
  int height_;
  int width_bits_;
  int across_;
  int count_;
};

}  // namespace osem
