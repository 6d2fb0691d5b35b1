// The model of `osem project` and `osem backproject`, planned once.
#include <nanobind/stl/optional.h>

#include <mutex>

#include "projector/kept_device.hpp"
#include "projector/projection.hpp"
#include "recon/model/corrections.hpp"
#include "recon/run/planner.hpp"
#include "recon/run/simulate.hpp"
#include "tools/flags/request.hpp"
#include "tools/python/bindings.hpp"
#include "tools/python/call.hpp"

namespace osem::python {
namespace {

struct ModelOptions : Request {
  std::optional<Index> slices;
};

Flags model_flags(ModelOptions& request) {
  Flags flags;
  add_like_flag(flags, request.study, "Take this scan's geometry and slice normalization");
  flags.add("--slices", "N", request.slices, parse_count, "In a stack (default: the scan's, else any number)");
  add_accept_flag(flags, request.options.accepted);
  add_model_flags(flags, request);
  add_backend_flags(flags, request.options.running);
  return flags;
}

/// Nothing if it takes any number.
std::optional<Index> stack_slices(const std::optional<Index>& given, const Measurement& like) {
  const Study& study = like.study;
  if (like.source && given && given != like.header.shape.slices) {
    throw InputError(like.file.string(), ": has ", like.header.shape.slices, " slices but --slices is ", *given,
                     ": leave it out");
  }
  if (!like.source && !given && (like.is_attenuated() || study.mu_shift_mm || study.active_rows)) {
    throw InputError("attenuation and dead rows belong to one stack: give --like, or its number of --slices");
  }
  if (!like.source && study.active_rows && study.active_rows->kind == RowChoice::Kind::detect) {
    throw InputError("--active-rows auto needs a scan's counts: give --like");
  }
  return like.source ? like.header.shape.slices : given;
}

/// In host memory, or on a GPU.
using Source = nb::ndarray<const float, nb::ndim<3>, nb::c_contig>;
using Target = nb::ndarray<float, nb::ndim<3>, nb::c_contig>;

class Model {
 public:
  explicit Model(nb::handle request) {
    Call call(request);
    ModelOptions options;
    call.set("project", model_flags(options));
    call.run([&] { plan(options); });
  }

  [[nodiscard]] StoredTables tables() const { return *tables_; }
  [[nodiscard]] std::optional<Index> slices() const { return slices_; }
  [[nodiscard]] std::optional<int> device() const { return device_; }
  [[nodiscard]] nb::object description() const { return to_python(projector_->description()); }

  void apply(bool transposed, const Source& from, const Target& to, std::uintptr_t stream) {
    const bool on_gpu = from.device_type() != nb::device::cpu::value;
    if (on_gpu && (from.device_type() != nb::device::cuda::value || from.device_id() != device_)) {
      throw InputError("the array is on GPU ", from.device_id(), " but the projector is on ",
                       device_ ? text("GPU ", *device_) : "the CPU", ": move the array, or give backend and device");
    }
    const nb::gil_scoped_release release;
    const std::lock_guard lock(in_use_);
    std::optional<KeptDevice> kept;
    if (device_) {
      kept.emplace();
    }
    LinearMap& map = map_for(from.shape_ptr()[0]);
    const std::span<const float> source = values_of(from);
    const std::span<float> target = values_of(to);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto handle = on_gpu ? std::optional(reinterpret_cast<GpuStream>(stream)) : std::nullopt;
    transposed ? map.back(source, target, handle) : map.forward(source, target, handle);
  }

 private:
  void plan(const ModelOptions& request) {
    constexpr Index any_slices = planning_slices(std::numeric_limits<Index>::max());
    const ReconOptions& options = request.options;
    Planner planner(options.running, log::write);
    const Scanned like(request.study, log::checks(options.accepted), options.grid, [&](const Measurement& scan) {
      return GridDefaults{.slices = slices_ = stack_slices(request.slices, scan)};
    });
    tables_ = like.scanner.stored;
    projector_ = planner.plan_all_views(tables_->tables, slices_.value_or(any_slices));
    if (planner.backend() == Backend::cuda) {
      device_ = static_cast<int>(options.running.device.index.value_or(0));
    }
    if (like.scan.header.has_slice_normalization) {
      corrections_.slice_normalization = like.scan.read(like.scan.all_rows(), {}).slice_normalization;
    }
    if (slices_) {
      projection_corrections(like.scan, like.scanner, like.scan.all_rows()).apply(corrections_);
    }
  }

  LinearMap& map_for(Index slices) {
    if (!map_ || map_->slices() != slices) {
      map_.emplace(*projector_, slices, corrections_.slice_normalization, corrections_.attenuation.get());
    }
    return *map_;
  }

  std::optional<StoredTables> tables_;
  std::optional<Index> slices_;
  std::optional<int> device_;
  std::unique_ptr<Projector> projector_;
  ScanArrays corrections_;
  std::optional<LinearMap> map_;
  std::mutex in_use_;
};

}  // namespace

void bind_projector(nb::module_& module) {
  ModelOptions options;
  module.attr("model_flags") = list_flags(model_flags(options));
  nb::class_<Model>(module, "Model")
      .def(nb::init<nb::handle>())
      .def_prop_ro("tables", &Model::tables)
      .def_prop_ro("slices", &Model::slices)
      .def_prop_ro("device", &Model::device)
      .def_prop_ro("description", &Model::description)
      .def("apply", &Model::apply, nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(), nb::arg());
}

}  // namespace osem::python
