#include "projector/layout.hpp"

#include "projector/tile_grid.hpp"

namespace osem {

Layout::Layout(const ImageShape& shape, const Packing& packing)
    : shape_(shape), packing_(packing), places_(shape.ny * shape.nx) {
  Order order;
  if (packing.tile_places > 0) {
    const TileGrid tiles(shape.ny, shape.nx, packing.tile_places);
    order.places.resize(places_);
    places_ = Index{tiles.count()} * tiles.places();
    order.elements.assign(places_, -1);
    for (int tile = 0; tile < tiles.count(); ++tile) {
      tiles.for_each_voxel(tile, [&](int place, int voxel) {
        order.places[voxel] = tile * tiles.places() + place;
        order.elements[order.places[voxel]] = voxel;
      });
    }
  }
  // The chunks are of nearly equal width.
  const Index steps = pitch() / packing.step;
  const Index count = packing.most_width > 0 ? divide_up(pitch(), packing.most_width) : 1;
  for (Index index = 0; index < count; ++index) {
    const Index begin = divide_up(index * steps, count) * packing.step;
    const Index end = divide_up((index + 1) * steps, count) * packing.step;
    const Chunk& chunk = order.chunks.emplace_back(Chunk{{begin, std::min(end, shape.slices)}, end - begin});
    for (Index lane = 0; count > 1 && lane < chunk.slices.size(); ++lane) {
      order.lanes.push_back({start(chunk) + lane, chunk.width});
    }
  }
  order_ = std::make_shared<const Order>(std::move(order));
}

}  // namespace osem
