#include "tools/solving/uncertainty.hpp"

#include "data/support/moments.hpp"

namespace osem {

Uncertainty bootstrap(Engine& engine, const Examination& examination, std::span<const SolvedBed> beds, Index time_slot,
                      const ResultOptions& options, const Advance& advance) {
  const Index replicates = options.replicates.value_or(0);
  const Index count = std::ssize(beds);
  std::vector<ScatterWindows> windows;
  for (const Job& job : examination.beds()) {
    windows.push_back(load_windows(job, time_slot));
  }
  RunningMoments moments(examination.grid().shape.size());
  RegionSpread spread;
  std::vector<Image> solved;
  const auto add_replicate = [&] {
    const Image image = examination.finish(std::exchange(solved, {}));
    moments.add(image.values());
    if (examination.regions()) {
      spread.add(examination.regions()->measure(image, examination.units()));
    }
    advance(1 / static_cast<double>(replicates));
  };

  while (moments.count() < replicates) {
    const Index bed = std::ssize(solved);
    const Job& job = examination.beds()[bed];
    engine.solve(*beds[bed].schedule, [&](const Solver& solver) {
      const PieceOptions piece(job, job.slices);
      OsemOptions algorithm = piece.get();
      algorithm.iterations = beds[bed].iterations;
      algorithm.stop_change = 0;
      algorithm.batch_slices = solver.batch_slices;
      Bootstrap draws(solver.reconstructor, beds[bed].scan, windows[bed], algorithm,
                      {options.seed.value_or(0), time_slot * count + bed, job.slices.begin});
      // A single bed stays on the back end for all its replicates. Several take turns.
      do {
        Image image({1, 1, 1}, 0.0F);
        draws.replicate(moments.count(), image);
        solved.push_back(std::move(image));
        if (bed + 1 == count) {
          add_replicate();
        }
      } while (count == 1 && moments.count() < replicates);
    });
  }
  return {Image(examination.grid().shape, moments.standard_deviations()), spread};
}

}  // namespace osem
