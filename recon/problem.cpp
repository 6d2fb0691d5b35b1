#include "recon/problem.hpp"

#include "data/slices.hpp"
#include "data/support/validity.hpp"

namespace osem {

Problem::Problem(const std::shared_ptr<Operator>& model, std::span<const Scan> scans)
    : shape_(model->image().shape()), scans_(scans), given_(model) {
  check_size("the list of scans", scans.size(), std::ssize(model->scans()));
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const auto [rows, views, bins] = model->scans()[index].layout.shape();
    if (const ScanShape& own = scans[index].shape(); own != ScanShape{rows, views, bins}) {
      throw InputError("the scan has ", own.slices, " rows, ", own.views, " views and ", own.bins,
                       " bins, but its operator has ", rows, ", ", views, " and ", bins);
    }
  }
}

Problem::Problem(TableModel& model, std::span<const Scan> scans) : scans_(scans), tables_(&model) {
  check_size("the list of scans", scans.size(), std::ssize(model.parts()));
  shape_ = model.image_shape(scans.front().shape().slices);
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const auto& [projector, cut] = model.parts()[index];
    const ScanShape& own = scans[index].shape();
    check_fits(projector->tables().shape(), own);
    check_fits(projector->tables().shape(), own.slices, scans[index].spans().attenuation.map);
    if (!cut && own.slices != shape_.slices) {
      throw InputError("one photopeak has ", shape_.slices, " rows and another ", own.slices, ": they must agree");
    }
  }
}

std::vector<Range> Problem::batches(Index size) const {
  if (tables_ == nullptr || tables_->couples_slices()) {
    size = shape_.slices;
  }
  return parts_of({0, shape_.slices},
                  size > 0 ? size : tables_->parts().front().projector->batch_slices(shape_.slices));
}

std::vector<ScanSpans> Problem::spans(Range batch) const {
  std::vector<ScanSpans> all;
  for (const Scan& scan : scans_) {
    all.push_back(scan.spans(rows(scan, batch)));
  }
  return all;
}

std::shared_ptr<Operator> Problem::model(Range batch) const {
  std::vector<Index> sizes;
  for (const Scan& scan : scans_) {
    sizes.push_back(rows(scan, batch).size());
  }
  return given_ ? given_ : tables_->make_operator(spans(batch), sizes);
}

std::vector<Buffer<float>> Problem::project(const Image& image, Index batch_size) const {
  std::vector<Buffer<float>> all;
  for (const Scan& scan : scans_) {
    all.emplace_back(scan.shape().size());
  }
  for (const Range batch : batches(batch_size)) {
    const std::shared_ptr<Operator> own = model(batch);
    const std::vector<Array> projections = own->project({own->workspace(), own->image(), image.values(batch)});
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Index sinogram = scans_[index].shape().views * scans_[index].shape().bins;
      const Range part = rows(scans_[index], batch);
      projections[index].read(std::span(all[index]).subspan(part.begin * sinogram, part.size() * sinogram));
    }
  }
  return all;
}

std::vector<Measured> upload_scans(const Operator& model, std::span<const ScanSpans> scans) {
  std::vector<Measured> all;
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const Layout& layout = model.scans()[index].layout;
    Measured& own = all.emplace_back(Measured{{model.workspace(), layout, scans[index].counts}});
    if (!scans[index].additive.empty()) {
      own.additive.emplace(model.workspace(), layout, scans[index].additive);
    }
  }
  return all;
}

}  // namespace osem
