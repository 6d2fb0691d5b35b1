// The model of `osem project` and `osem backproject`, planned once.
#include <nanobind/stl/optional.h>

#include <mutex>

#include "projector/linear_map.hpp"
#include "tools/flags/shared_flags.hpp"
#include "recon/model/corrections.hpp"
#include "tools/python/bindings.hpp"
#include "tools/python/call.hpp"
#include "recon/run/planner.hpp"

namespace osem::python {
namespace {

struct ModelOptions {
  std::optional<FilePath> like;
  std::optional<Index> slices;
  std::vector<Check> accepted;
  StackOptions stack;
  SystemOptions system;
  std::optional<RowChoice> active_rows;
  BackendOptions running;
};

Flags model_flags(ModelOptions& options) {
  Flags flags;
  flags.add("--like", "SCAN", options.like, parse_path, "Take this scan's geometry and slice normalization");
  flags.add("--slices", "N", options.slices, parse_count, "In a stack (default: the scan's, else any number)");
  add_accept_flag(flags, options.accepted);
  add_stack_flags(flags, options.stack);
  add_system_flags(flags, options.system);
  add_rows_flag(flags, options.active_rows);
  add_backend_flags(flags, options.running);
  return flags;
}

void check_slices(const ModelOptions& options, const std::optional<Measurement>& like) {
  if (like && options.slices && options.slices != like->header.shape.slices) {
    throw InputError(like->file.string(), ": has ", like->header.shape.slices, " slices but --slices is ",
                     *options.slices, ": leave it out");
  }
  const AttenuationOptions& attenuation = options.system.attenuation;
  if (!like && !options.slices && (attenuation.given() || attenuation.shift_mm || options.active_rows)) {
    throw InputError("attenuation and dead rows belong to one stack: give --like, or its number of --slices");
  }
  if (!like && options.active_rows && options.active_rows->kind == RowChoice::Kind::detect) {
    throw InputError("--active-rows auto needs a scan's counts: give --like");
  }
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
    call.run([&](const log::Recording& /*recording*/) { plan(options, call.inputs()); });
  }

  [[nodiscard]] StoredTables tables() const { return system_->stored; }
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
    if (on_gpu) {
      auto* const handle = reinterpret_cast<GpuStream>(stream);  // NOLINT(performance-no-int-to-ptr)
      transposed ? map.back_on_gpu(source, target, handle) : map.forward_on_gpu(source, target, handle);
    } else {
      transposed ? map.back(source, target) : map.forward(source, target);
    }
  }

 private:
  void plan(const ModelOptions& options, const Inputs& inputs) {
    constexpr Index any_slices = planning_slices(std::numeric_limits<Index>::max());
    Planner planner(options.running);
    const Checks checks = log::checks(options.accepted);
    const auto like =
        options.like ? std::optional(open_measurement(*options.like, options.stack, inputs, checks)) : std::nullopt;
    check_slices(options, like);
    slices_ = like ? like->header.shape.slices : options.slices;
    const System& system = system_.emplace(like ? load_system(options.system, like)
                                                : load_system_alone(options.system, inputs, {.slices = slices_}));
    projector_ = planner.plan_all_views(system.stored.tables, slices_.value_or(any_slices));
    if (planner.backend() == Backend::cuda) {
      device_ = static_cast<int>(options.running.device.index.value_or(0));
    }
    if (!slices_) {
      return;
    }
    const TableShape& shape = system.stored.tables.shape();
    const Measurement source = like.value_or(Measurement{.file = system.file,
                                                         .header{.shape{*slices_, shape.views, shape.bins}},
                                                         .choice = options.stack,
                                                         .inputs = inputs,
                                                         .checks = checks});
    if (source.header.has_slice_normalization) {
      corrections_.slice_normalization = source.read(source.all_rows(), {}).slice_normalization;
    }
    projection_corrections(options.system, options.active_rows, source, system, source.all_rows()).apply(corrections_);
  }

  LinearMap& map_for(Index slices) {
    if (!map_ || map_->slices() != slices) {
      map_.emplace(*projector_, slices, corrections_.slice_normalization, corrections_.attenuation.get());
    }
    return *map_;
  }

  std::optional<System> system_;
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
