#include <unistd.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "io/files.hpp"
#include "projector/device_lost.hpp"
#include "recon/run/engine.hpp"
#include "recon/run/sharing.hpp"
#include "tests/support/backends.hpp"
#include "tools/batch/batch_scan.hpp"

namespace osem::testing {
namespace {

/// As a GPU that another program has filled since the plan was made.
class Cramped final : public Projector {
 public:
  Cramped(std::unique_ptr<Projector> inner, Index room)
      : Projector(inner->tables(), inner->subsets()), inner_(std::move(inner)), room_(room) {}

  [[nodiscard]] std::string description() const override { return inner_->description(); }
  [[nodiscard]] Index batch_slices(Index slices) const override { return inner_->batch_slices(slices); }
  [[nodiscard]] OperatorBytes operator_bytes(Index slices, ScanFactors factors) const override {
    return inner_->operator_bytes(slices, factors);
  }
  [[nodiscard]] std::shared_ptr<Workspace> make_workspace() const override { return inner_->make_workspace(); }
  [[nodiscard]] std::unique_ptr<Operator> make_operator(Workspace& workspace, Index slices,
                                                        const ScanSpans& scan) const override {
    if (slices > room_) {
      throw OutOfMemory("no room");
    }
    return inner_->make_operator(workspace, slices, scan);
  }

 private:
  std::unique_ptr<Projector> inner_;
  Index room_;
};

Image solve_in_room(const Tables& tables, const Scan& scan, Index room) {
  Engine engine({.backend = Backend::cpu}, {}, {},
                [&](const Tables& own, const Subsets& subsets, const ProjectorOptions& options) {
                  return std::make_unique<Cramped>(make_projector(own, subsets, options), room);
                });
  const Index slices = scan.shape().slices;
  const Schedule schedule =
      engine.schedule({{tables, Subsets::interleaved(tables.shape().views, 2), slices, 4}}, {slices}, 1, 1);
  Image image({1, 1, 1}, 0.0F);
  engine.solve(schedule, [&](TableModel& model, Index batch_slices) {
    image = reconstruct({model, scan}, {.batch_slices = batch_slices}).image;
  });
  return image;
}

TEST_CASE("running out of memory is tried again in smaller batches, with the same bits") {
  const Tables tables = scrambled_tables(1);
  const Scan scan = make_scan(tables, {random_counts(tables, 50, 1)});
  CHECK(same_bits(solve_in_room(tables, scan, 7).values(), solve_in_room(tables, scan, 50).values()));
  CHECK_THROWS_AS(solve_in_room(tables, scan, 0), OutOfMemory);
}

TEST_CASE("a lost GPU ends a batch, where any other failure ends only its scan") {
  const FilePath folder = std::filesystem::temp_directory_path() / text("osem-lost-test-", getpid());
  create_directory(folder);
  const Tables tables = scrambled_tables(1);
  const ScanList list{{{folder / "scan.h5", "image"}}};
  const Buffer<float> counts = random_counts(tables, 1, 1);
  write_tables({list.scans[0].file, {}, true}, {tables}, {},
               ScanView{{1, tables.shape().views, tables.shape().bins}, {counts}});
  const BatchOptions options{.recon{.given{{"scan"}}}, .folder = folder};
  const auto run = [&](auto fault) {
    Engine engine({.backend = Backend::cpu}, {}, {},
                  [&](const Tables&, const Subsets&, const ProjectorOptions&) -> std::unique_ptr<Projector> {
                    throw decltype(fault)(fault);
                  });
    BatchInputs inputs(list, {});
    return BatchScans(options, list.scans, inputs, {}, engine).run(list.scans[0], [](double /*share*/) {});
  };
  CHECK(run(std::runtime_error("passing")).error == "passing");
  CHECK_THROWS_AS(run(DeviceLost("lasting")), DeviceLost);
  remove_all(folder);
}

TEST_CASE("the ranks of a host take its GPUs in turn") {
  using Devices = std::vector<Index>;
  const BackendOptions all{.device{.all = true}};
  CHECK(choose_devices({}, {}, 4) == Devices{0});
  CHECK(choose_devices(all, {}, 3) == Devices{0, 1, 2});
  CHECK(choose_devices(all, {}, 0) == Devices{0});
  CHECK(choose_devices({}, {9, 12, 5, 6}, 4) == Devices{1});
  CHECK(choose_devices(all, {3, 4, 1, 2}, 5) == Devices{1, 3});
  CHECK(choose_devices({.device{.index = 2}}, {3, 4, 1, 2}, 5) == Devices{2});
}

TEST_CASE("pieces fit the limit, and every device and rank gets one") {
  const Tables tables = scanner_tables(64, 40, 128, Rows::narrow);
  const auto projector = make_projector(tables, Subsets::interleaved(40, 4), {.backend = Backend::cpu, .slices = 500});
  const TableModel model(*projector);
  const Demand demand{.slices = 500, .bytes_per_slice = 300'000, .fixed_bytes = 1'000'000};
  for (Index limit = 8'000'000; limit < 400'000'000; limit = limit * 5 / 4) {
    const PieceSizes sizes = fit_pieces(model, std::array{demand.slices}, demand, {.host_bytes = limit, .workers = 3});
    CHECK(sizes.fits);
    CHECK(demand.fixed_bytes + sizes.workers * sizes.piece * demand.bytes_per_slice +
              workspace_bytes(model, std::array{sizes.batch}, {}).host <=
          limit);
  }
  CHECK(fit_pieces(model, std::array{demand.slices}, demand,
                   {.host_bytes = Index{1} << 40, .workers = 6, .devices = 2, .ranks = 5})
            .piece <= 50);
}

TEST_CASE("missing pieces cover exactly what is not done") {
  CHECK(missing_pieces({0, 20}, {{12, 15}, {0, 2}}, 4) ==
        std::vector<Range>{{2, 6}, {6, 10}, {10, 12}, {15, 19}, {19, 20}});
  CHECK(missing_pieces({0, 5}, {{0, 5}}, 4).empty());
}

TEST_CASE("workers do each item once, within the gate's limit, and stop at an exception") {
  MemoryGate gate(100);
  std::atomic<Index> held = 0;
  std::atomic<bool> overfull = false;
  std::vector<Index> collected;
  SharedWork shared{
      .items = 300, .workers = 5, .work{}, .collect = [&](const Parcel& parcel) { collected.push_back(parcel.item); }};
  shared.work = [&](Index item) {
    const Index bytes = 10 + item % 60;
    const std::shared_ptr<void> room = gate.enter(bytes, 30);
    if ((held += bytes) > 70) {
      overfull = true;
    }
    std::this_thread::yield();
    held -= bytes;
    return item == 300 ? throw InputError("bad") : Parcel{};
  };
  share(Ranks(), shared);
  std::ranges::sort(collected);
  std::vector<Index> all(300);
  std::iota(all.begin(), all.end(), 0);
  CHECK(collected == all);
  CHECK(!overfull);
  shared.items = 1'000'000'000;
  CHECK_THROWS_AS(share(Ranks(), shared), InputError);
}

}  // namespace
}  // namespace osem::testing
