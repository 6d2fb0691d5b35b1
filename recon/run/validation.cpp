#include "recon/run/validation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "data/compare.hpp"
#include "data/slices.hpp"
#include "data/support/stopwatch.hpp"
#include "projector/projection.hpp"

namespace osem {
namespace {

constexpr double sampling_seconds = 30;

Buffer<float> random_values(Index size, unsigned seed) {
  std::minstd_rand generator(seed);
  std::uniform_real_distribution<float> uniform;
  Buffer<float> values(size);
  std::ranges::generate(values, [&] { return uniform(generator); });
  return values;
}

std::span<const float> slice_of(std::span<const float> stack, Index slice, Index slices) {
  const std::size_t size = stack.size() / slices;
  return stack.subspan(slice * size, size);
}

/// Every slice once: the one with most counts, which sets the scale of errors; the two ends, where padding would show;
/// then the rest at ever finer spacing.
std::vector<Index> sampling_order(const Scan& scan) {
  const Index slices = scan.shape().slices;
  std::vector<double> counts;
  for (Index slice = 0; slice < slices; ++slice) {
    const std::span<const float> sinogram = slice_of(scan.spans().counts, slice, slices);
    counts.push_back(std::accumulate(sinogram.begin(), sinogram.end(), 0.0));
  }
  const Index busiest = std::ranges::max_element(counts) - counts.begin();
  std::vector<Index> order(slices);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index slice) {
    return std::tuple(slice == busiest, slice == slices - 1, std::countr_zero(static_cast<std::uint64_t>(slice)));
  });
  return order;
}

double adjoint_error(std::span<const float> x, std::span<const float> projected, std::span<const float> y,
                     std::span<const float> back_projected, Index slices) {
  double worst = 0;
  for (Index slice = 0; slice < slices; ++slice) {
    const auto dot = [&](std::span<const float> first, std::span<const float> second) {
      const std::span<const float> part = slice_of(first, slice, slices);
      return std::inner_product(part.begin(), part.end(), slice_of(second, slice, slices).begin(), 0.0, std::plus{},
                                std::multiplies<double>{});
    };
    const double in_scan = dot(projected, y);
    const double in_image = dot(x, back_projected);
    const double error =
        in_scan == in_image ? 0 : std::abs(in_scan - in_image) / std::max(std::abs(in_scan), std::abs(in_image));
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

/// For each peak its projector, and one for plain projection, which is the same unless the subsets skip or repeat a
/// view.
struct Plans {
  Plans(const Job& job, const std::function<std::unique_ptr<Projector>(const Tables&, const Subsets&)>& plan) {
    for (const Peak& peak : job.peaks) {
      solving.push_back(plan(peak.tables(), peak.subsets));
      parts.push_back({solving.back().get(), peak.cut});
      projecting.push_back(peak.subsets.uses_each_view_once()
                               ? solving.back()
                               : plan(peak.tables(), Subsets::choose(peak.subsets.views(), {}, std::nullopt)));
    }
  }

  std::vector<std::shared_ptr<const Projector>> solving;
  std::vector<std::shared_ptr<const Projector>> projecting;
  std::vector<TablePart> parts;
};

/// What the three operations start from. The image has a slice for each of the scans' rows.
struct Operands {
  std::span<const Scan> scans;
  const Image& x;
  std::span<const float> y;
  OsemOptions options;
};

struct TimedValues {
  Buffer<float> values{};
  double seconds = 0;

  void append(std::span<const float> more) { values.insert(values.end(), more.begin(), more.end()); }
};

/// Of forward projection, back projection and reconstruction.
using AllTimedValues = std::array<TimedValues, 3>;

/// Adds each operation's result and time to the outcomes. The projections are of the sum of the peaks' operators.
void run_all(const Plans& plans, const Operands& inputs, AllTimedValues& outcomes) {
  const auto timed = [](TimedValues& outcome, auto work) {
    const Stopwatch stopwatch;
    const auto result = work();
    outcome.seconds += stopwatch.seconds();
    outcome.append(result);
  };
  const auto summed = [&](auto project) {
    Buffer<float> sum;
    for (std::size_t peak = 0; peak < inputs.scans.size(); ++peak) {
      const ScanSpans scan = inputs.scans[peak].spans();
      const Buffer<float> own = project(*plans.projecting[peak], scan.slice_normalization, scan.attenuation.map);
      sum.resize(own.size(), 0.0F);
      std::ranges::transform(own, sum, sum.begin(), std::plus{});
    }
    return sum;
  };
  const auto values_of = [](const Image& image) { return Buffer<float>(image.values().begin(), image.values().end()); };
  timed(outcomes[0], [&] {
    return summed([&](const Projector& own, auto... factors) { return forward_project(own, inputs.x, factors...); });
  });
  timed(outcomes[1], [&] {
    return summed(
        [&](const Projector& own, auto... factors) { return values_of(back_project(own, inputs.y, factors...)); });
  });
  timed(outcomes[2], [&] {
    TableModel model(plans.parts);
    return values_of(reconstruct({model, inputs.scans}, inputs.options).image);
  });
}

/// Some slices of a job whose slices are its rows, as a stack of their own.
class SubStack {
 public:
  SubStack(const Job& job, const Operands& whole, Range slices)
      : in_file_{job.slices.begin + slices.begin, job.slices.begin + slices.end},
        scans_(job.load(job.scan().time_slots().begin, in_file_)),
        x_(copy_slices(whole.x, slices)),
        y_(whole.y.subspan(slices.begin * (whole.y.size() / job.slices.size()), scans_.front().shape().size())),
        options_(job, in_file_) {}

  [[nodiscard]] Operands inputs() const { return {scans_, x_, y_, options_.get()}; }

 private:
  Range in_file_;
  std::vector<Scan> scans_;
  Image x_;
  std::span<const float> y_;
  PieceOptions options_;
};

/// The reference's results on some slices, and the fast back end's on the same.
struct Sample {
  std::vector<Index> slices{};
  AllTimedValues want{};
  AllTimedValues got{};
};

Sample sample_slices(const Job& job, const Operands& whole, const AllTimedValues& fast, const Plans& reference,
                     std::optional<Index> count, const Advance& advance) {
  const Index slices = job.slices.size();
  Sample sample;
  const auto progress = by_fractions(advance);
  const Stopwatch stopwatch;
  for (const Index slice : sampling_order(whole.scans.front())) {
    run_all(reference, SubStack(job, whole, {slice, slice + 1}).inputs(), sample.want);
    for (std::size_t operation = 0; operation < fast.size(); ++operation) {
      sample.got[operation].append(slice_of(fast[operation].values, slice, slices));
    }
    sample.slices.push_back(slice);

    const Index done = std::ssize(sample.slices);
    const auto affordable = static_cast<Index>(static_cast<double>(done) * sampling_seconds / stopwatch.seconds());
    const Index wanted = std::min(slices, count.value_or(affordable));
    if (done >= wanted) {
      break;
    }
    progress(static_cast<double>(done) / static_cast<double>(wanted));
  }
  std::ranges::sort(sample.slices);
  return sample;
}

/// Times one projection of ever thicker slabs. A slab's cost grows at most with the square of its thickness.
Index affordable_thickness(const Job& job, const Operands& whole, const Plans& reference) {
  constexpr Index thinnest = 3;
  const auto projections = static_cast<double>((2 * job.algorithm.iterations + 3) * std::ssize(job.peaks));
  Index thickness = std::min(thinnest, job.slices.size());
  while (thickness < job.slices.size()) {
    const SubStack slab(job, whole, {0, thickness});
    const Operands inputs = slab.inputs();
    const Stopwatch stopwatch;
    forward_project(*reference.projecting.front(), inputs.x, {}, inputs.scans.front().spans().attenuation.map);
    const double growth = std::sqrt(sampling_seconds / (projections * stopwatch.seconds()));
    thickness =
        std::min(job.slices.size(), static_cast<Index>(static_cast<double>(thickness) * std::clamp(growth, 1.0, 2.0)));
    if (growth < 2) {
      break;
    }
  }
  return thickness;
}

/// The slab lies about the slice with most counts. A grid with slices of its own is taken whole.
Sample sample_slab(const Job& job, const Operands& whole, const Plans& fast, const Plans& reference,
                   std::optional<Index> count) {
  const Index slices = job.slices.size();
  const bool is_whole = job.peaks.front().cut.has_value();
  const Index thickness = is_whole ? slices
                          : count  ? std::min(*count, slices)
                                   : affordable_thickness(job, whole, reference);
  const Index first =
      std::clamp<Index>(sampling_order(whole.scans.front()).front() - thickness / 2, 0, slices - thickness);
  const auto slab = is_whole ? nullptr : std::make_unique<SubStack>(job, whole, Range{first, first + thickness});
  Sample sample{.slices = std::vector<Index>(thickness)};
  std::iota(sample.slices.begin(), sample.slices.end(), first);
  run_all(fast, slab ? slab->inputs() : whole, sample.got);
  run_all(reference, slab ? slab->inputs() : whole, sample.want);
  return sample;
}

}  // namespace

Validation validate(const Job& job, Planner& planner, std::optional<Index> sample, const Advance& advance) {
  const std::vector<Scan> scans = job.load(job.scan().time_slots().begin, job.slices);
  const Index slices = job.slices.size();
  const Index rows = scans.front().shape().slices;
  const bool coupled = job.couples_slices();
  const Plans fast(job, [&](const Tables& tables, const Subsets& subsets) {
    return planner.plan(tables, subsets, rows, job.algorithm.iterations);
  });
  const Plans reference(job, [&](const Tables& tables, const Subsets& subsets) {
    return make_projector(tables, subsets, {.backend = Backend::reference, .slices = rows});
  });
  const ImageShape image_shape{rows, job.grid.shape.ny, job.grid.shape.nx};
  const Image x(image_shape, random_values(image_shape.size(), 1));
  const Buffer<float> y = random_values(scans.front().shape().size(), 2);
  const PieceOptions options(job, job.slices);
  const Operands inputs{scans, x, y, options.get()};

  AllTimedValues whole;
  run_all(fast, inputs, whole);
  Sample checked = coupled ? sample_slab(job, inputs, fast, reference, sample)
                           : sample_slices(job, inputs, whole, reference, sample, advance);
  const Index count = std::ssize(checked.slices);
  const auto compare = [&](std::size_t operation) {
    const TimedValues& want = checked.want[operation];
    const bool finite = std::ranges::all_of(whole[operation].values, [](float value) { return std::isfinite(value); });
    const Index parts = operation < 2 && job.peaks.front().cut ? rows : count;
    return Comparison{finite ? worst_slice_error(checked.got[operation].values, want.values, parts) : INFINITY,
                      whole[operation].seconds,
                      want.seconds * static_cast<double>(slices) / static_cast<double>(count)};
  };
  std::ranges::for_each(checked.slices, [&](Index& slice) { slice += job.slices.begin; });
  return {.description = fast.solving.front()->description(),
          .sampled = checked.slices,
          .forward = compare(0),
          .back = compare(1),
          .reconstruction = compare(2),
          .adjoint_error = adjoint_error(x.values(), whole[0].values, y, whole[1].values, coupled ? 1 : slices)};
}

}  // namespace osem
