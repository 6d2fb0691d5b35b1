// The order in which a back end keeps a stack's values. The slices come last, so that they fill a vector's or a
// warp's lanes: a stack is one or more chunks of slices, and each chunk is [place][width].
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "data/image.hpp"
#include "data/scan.hpp"

namespace osem {

/// Only a stack's last chunk is wider than its slices.
struct Chunk {
  Range slices;
  Index width = 0;
};

struct Packing {
  Index step = 1;         ///< A chunk's width is a multiple of this.
  Index most_width = 0;   ///< With 0 there is one chunk, which is all that a GPU takes. With 1 the order is C's.
  Index tile_places = 0;  ///< If not 0, places go tile by tile: see TileGrid.

  bool operator==(const Packing&) const = default;
};

/// An element is a voxel or a bin of one slice, counted in C order. Copies are cheap.
class Layout {
 public:
  /// Where a slice's values start, and the stride from one place to the next.
  struct Lane {
    Index start;
    Index stride;
  };

  explicit Layout(const ImageShape& shape, const Packing& packing = {});
  explicit Layout(const ScanShape& shape, const Packing& packing = {})
      : Layout(ImageShape{shape.slices, shape.views, shape.bins}, packing) {}

  /// A scan's views and bins are its ny and nx.
  [[nodiscard]] const ImageShape& shape() const { return shape_; }
  [[nodiscard]] const Packing& packing() const { return packing_; }
  [[nodiscard]] std::span<const Chunk> chunks() const { return order_->chunks; }
  [[nodiscard]] Index places() const { return places_; }
  /// The sum of the chunks' widths.
  [[nodiscard]] Index pitch() const { return round_up(shape_.slices, packing_.step); }
  [[nodiscard]] Index size() const { return places_ * pitch(); }
  [[nodiscard]] Index start(const Chunk& chunk) const { return chunk.slices.begin * places_; }

  /// Each is empty without tiles. A place that overhangs the grid has the element -1.
  [[nodiscard]] std::span<const std::int32_t> element_of_place() const { return order_->elements; }
  [[nodiscard]] std::span<const std::int32_t> place_of_element() const { return order_->places; }
  /// For each slice; empty if there is one chunk.
  [[nodiscard]] std::span<const Lane> lanes() const { return order_->lanes; }

  [[nodiscard]] Layout with_slices(Index slices) const {
    return Layout(ImageShape{slices, shape_.ny, shape_.nx}, packing_);
  }
  /// One value for each place, which all slices share.
  [[nodiscard]] Layout shared() const {
    return Layout(ImageShape{1, shape_.ny, shape_.nx}, {.tile_places = packing_.tile_places});
  }

  bool operator==(const Layout& other) const { return shape_ == other.shape_ && packing_ == other.packing_; }

 private:
  struct Order {
    std::vector<Chunk> chunks;
    std::vector<std::int32_t> elements;
    std::vector<std::int32_t> places;
    std::vector<Lane> lanes;
  };

  ImageShape shape_;
  Packing packing_;
  Index places_;
  std::shared_ptr<const Order> order_;
};

}  // namespace osem
