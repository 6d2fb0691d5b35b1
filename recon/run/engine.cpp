#include "recon/run/engine.hpp"

#include <malloc.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "data/support/parallel.hpp"
#include "data/support/stopwatch.hpp"

namespace osem {
namespace {

template <class T>
bool same(std::span<const T> first, std::span<const T> second) {
  return first.size() == second.size() && (first.data() == second.data() || first.empty() ||
                                           std::memcmp(first.data(), second.data(), first.size_bytes()) == 0);
}

bool same(const Subsets& first, const Subsets& second) {
  bool equal = first.count() == second.count();
  for (Index subset = 0; equal && subset < first.count(); ++subset) {
    equal = same(first[subset], second[subset]);
  }
  return equal;
}

/// Tables are compared by content, since each scan's file may hold its own copy.
bool same(const PlanRequest& first, const PlanRequest& second) {
  const Tables& one = first.tables;
  const Tables& other = second.tables;
  return planning_slices(first.slices) == planning_slices(second.slices) && first.iterations == second.iterations &&
         one.shape() == other.shape() && same(first.subsets, second.subsets) &&
         same(one.normalization(), other.normalization()) && same(one.lsf(), other.lsf()) &&
         same(one.lsf_axial(), other.lsf_axial()) && same(one.u(), other.u()) && same(one.s(), other.s());
}

/// The rest is for the tables, and for other programs.
Index default_limit(const RankPlace& place) { return free_host_bytes() / 5 * 4 / place.ranks_on_host; }

/// Ranks that the launcher has not bound to cores share the host's.
std::optional<Index> choose_threads(const BackendOptions& options, const RankPlace& place) {
  if (options.threads || place.ranks_on_host == 1) {
    return options.threads;
  }
  return std::clamp<Index>(sysconf(_SC_NPROCESSORS_ONLN) / place.ranks_on_host, 1, thread_count());
}

}  // namespace

std::vector<Index> choose_devices(const BackendOptions& options, const RankPlace& place, Index count) {
  if (options.device.index) {
    return {*options.device.index};
  }
  std::vector<Index> devices{count > 0 ? place.rank_on_host % count : 0};
  for (Index next = place.rank_on_host + place.ranks_on_host; options.device.all && next < count;
       next += place.ranks_on_host) {
    devices.push_back(next);
  }
  return devices;
}

Engine::Engine(const BackendOptions& options, const Listener& listener, const RankPlace& place,
               const MakeProjector& make)
    : listener_(listener),
      given_limit_(options.memory_limit),
      host_limit_(options.memory_limit ? std::min(*options.memory_limit, free_host_bytes()) : default_limit(place)),
      gate_(host_limit_) {
  if (given_limit_) {
    // Otherwise each worker's freed blocks of up to 32 MB would stay with the process.
    constexpr int large_block = 1 << 20;
    mallopt(M_MMAP_THRESHOLD, large_block);
  }
  const bool may_use_gpus = options.backend == Backend::automatic || options.backend == Backend::cuda;
  // Counting starts the driver, which one process on one GPU leaves to the planner's thread.
  const bool counts = may_use_gpus && (options.device.all || place.ranks_on_host > 1);
  const std::vector<Index> chosen = choose_devices(options, place, counts ? cuda_device_count() : 0);
  BackendOptions each = options;
  each.threads = choose_threads(options, place);
  for (const Index index : chosen) {
    each.device = {.index = index};
    // With several GPUs none may fall back to the CPU, whose bits differ.
    each.backend = chosen.size() > 1 ? Backend::cuda : options.backend;
    devices_.emplace_back(each, listener, make);
  }
}

Backend Engine::backend() const {
  for (const Device& device : devices_) {
    std::ignore = device.planner.backend();
  }
  return devices_.front().planner.backend();
}

Index Engine::workers_up_to(Index most) const {
  // One reads, one computes and one writes; but a GPU solves a scan several times sooner than one core reads it.
  constexpr Index fewest = 3;
  const Index devices = std::ssize(devices_);
  return devices * (backend() == Backend::cuda ? std::clamp(thread_count() / devices, fewest, most) : fewest);
}

Index Engine::workers() const { return workers_up_to(6); }

Index Engine::scan_workers() const { return workers_up_to(8); }

Index Engine::spare_bytes() const {
  constexpr Index most = Index{256} << 20;
  return given_limit_ ? 0 : std::min(most, host_limit_ / 16);
}

std::unique_ptr<Engine::Planned> Engine::plan(Device& device, std::span<const PlanRequest> requests,
                                              bool keeps_attenuation) {
  std::optional<Index> bytes = keeps_attenuation ? given_limit_ : 0;
  if (!bytes && device.planner.backend() != Backend::cuda) {
    bytes = host_limit_ / 3;
  }
  bytes = bytes ? std::optional(*bytes / std::ssize(requests)) : std::nullopt;
  std::vector<std::shared_ptr<const Projector>> projectors;
  std::vector<TablePart> parts;
  for (const PlanRequest& request : requests) {
    const auto make = [&] {
      ++plans_made_;
      return Plan{request, bytes,
                  device.planner.plan(request.tables, request.subsets, request.slices, request.iterations, bytes)};
    };
    const auto suits = [&](const Plan& known) {
      return known.attenuation_bytes == bytes && same(known.request, request);
    };
    parts.push_back(
        {projectors.emplace_back(device.plans.find(suits, make, requests.size()).projector).get(), request.cut});
  }
  return std::make_unique<Planned>(Planned{std::move(projectors), TableModel(parts)});
}

Schedule Engine::schedule(std::vector<PlanRequest> requests, const Demand& demand, Index workers, Index ranks) {
  const Supply supply{host_limit_, given_limit_, workers, std::min(workers, std::ssize(devices_)), ranks};
  Device& device = devices_.front();
  std::vector<Index> rows(requests.size());
  std::ranges::transform(requests, rows.begin(), &PlanRequest::slices);
  std::unique_ptr<Planned> planned = plan(device, requests, true);
  PieceSizes sizes = fit_pieces(planned->model, rows, demand, supply);
  const bool keeps_attenuation = sizes.fits || !demand.parts.factors.attenuation;
  if (!keeps_attenuation) {
    planned = plan(device, requests, false);
    sizes = fit_pieces(planned->model, rows, demand, supply);
  }

  const std::string needed = memory_text(sizes.needed_bytes);
  if (!sizes.fits &&
      (demand.division != Division::pieces || demand.fixed_bytes + demand.bytes_per_slice > host_limit_)) {
    const std::string need =
        demand.division == Division::none ? text("the ", demand.slices, " slices are coupled, so they need ", needed)
        : demand.division == Division::batches
            ? text("{uncertainty} and {report} hold all ", demand.slices, " slices at once, which needs ", needed)
            : text("one slice at a time needs ", needed);
    if (given_limit_ == host_limit_) {
      throw InputError(need, ", but {memory_limit} is ", memory_text(host_limit_), ": raise it");
    }
    throw OutOfMemory(
        text(need, ", but only ", memory_text(host_limit_), " is free: free some, or take fewer {slices}"));
  }
  // Tables that are equal to a plan's need not be kept, or compared, again.
  for (std::size_t index = 0; index < requests.size(); ++index) {
    requests[index].tables = planned->projectors[index]->tables();
  }
  return {std::move(requests), keeps_attenuation, demand, sizes, device.planner.settings(*planned->projectors.front())};
}

std::shared_ptr<void> Engine::reserve(const Schedule& schedule) {
  return gate_.enter(schedule.sizes.data_bytes, schedule.sizes.workspace_bytes);
}

std::shared_ptr<Engine::Device> Engine::take_device() {
  std::unique_lock lock(mutex_);
  const auto idle = [&] { return std::ranges::find(devices_, false, &Device::busy); };
  freed_.wait(lock, [&] { return idle() != devices_.end(); });
  Device& device = *idle();
  device.busy = true;
  return {&device, [this, held = Stopwatch()](Device* used) {
            busy_ms_ += held.milliseconds();
            const std::lock_guard leaving(mutex_);
            used->busy = false;
            Index bytes = 0;
            for (const auto& projector :
                 used->planned ? std::set(used->planned->projectors.begin(), used->planned->projectors.end())
                               : std::set<std::shared_ptr<const Projector>>()) {
              bytes += projector->peak_device_bytes();
            }
            peak_device_bytes_ = std::max<Index>(peak_device_bytes_, bytes);
            freed_.notify_one();
          }};
}

void Engine::solve(const Schedule& schedule, const std::function<void(TableModel&, Index)>& work) {
  const std::shared_ptr<Device> device = take_device();
  bool keeps_attenuation = schedule.keeps_attenuation;
  const bool divisible = schedule.demand.division != Division::none;
  for (bool is_first_try = true;; is_first_try = false) {
    if (auto wanted = plan(*device, schedule.requests, keeps_attenuation);
        !device->planned || wanted->model.parts() != device->planned->model.parts()) {
      device->planned = std::move(wanted);
      device->most_batch_slices = is_first_try ? std::nullopt : device->most_batch_slices;
    }
    const Index batch = std::min(schedule.sizes.batch, device->most_batch_slices.value_or(schedule.sizes.batch));
    TableModel& model = device->planned->model;
    try {
      work(model, batch);
      return;
    } catch (const std::exception& error) {
      model = TableModel(model.parts());  // Whatever failed may have left its workspace half made.
      if (dynamic_cast<const OutOfMemory*>(&error) == nullptr &&
          dynamic_cast<const std::bad_alloc*>(&error) == nullptr) {
        throw;
      }
      if (divisible && batch > 1) {
        device->most_batch_slices = batch / 2;
        Checks({}, listener_).note("out of memory: trying again with ", batch / 2, " slices at a time");
      } else if (std::exchange(keeps_attenuation, false)) {
        // The last resort also frees every other plan.
        device->planned.reset();
        device->plans.clear();
      } else {
        throw;
      }
    }
  }
}

}  // namespace osem
