#include "projector/workspace.hpp"

#include <algorithm>

#include "data/support/validity.hpp"
#include "projector/steps.hpp"

namespace osem {
namespace {

/// Whether a block of `held` bytes is to serve for `wanted`.
bool suits(Index held, Index wanted) { return held >= wanted && held <= wanted + wanted / 4; }

[[noreturn]] void refuse_gpu_array() {
  throw InputError("the array is on a GPU but the projector is not: plan it with the cuda back end");
}

}  // namespace

std::shared_ptr<void> Workspace::take(Index bytes) {
  const Block* best = nullptr;
  for (const Block& block : blocks_) {
    if (block.memory.use_count() == 1 && suits(block.bytes, bytes) && (best == nullptr || block.bytes < best->bytes)) {
      best = &block;
    }
  }
  if (best != nullptr) {
    return best->memory;
  }
  std::erase_if(blocks_,
                [&](const Block& block) { return block.memory.use_count() == 1 && suits(bytes, block.bytes); });
  return blocks_.emplace_back(Block{allocate(std::max<Index>(bytes, 1)), bytes}).memory;
}

bool Workspace::has_idle(Index bytes) const {
  return std::ranges::any_of(
      blocks_, [&](const Block& block) { return block.memory.use_count() == 1 && suits(block.bytes, bytes); });
}

void Workspace::write_on_gpu(const float* /*values*/, Array& /*array*/, GpuStream /*stream*/) { refuse_gpu_array(); }

void Workspace::read_on_gpu(const Array& /*array*/, float* /*values*/, GpuStream /*stream*/) { refuse_gpu_array(); }

Array::Array(Workspace& workspace, Layout layout)
    : workspace_(workspace.shared_from_this()),
      layout_(std::move(layout)),
      memory_(workspace.take(layout_.size() * workspace.value_bytes())) {
  clear();
}

void Array::write(std::span<const float> values) {
  check_size("an array", values.size(), layout_.shape().size());
  workspace_->write(values, *this);
}

void Array::read(std::span<float> values) const {
  check_size("an array", values.size(), layout_.shape().size());
  workspace_->read(*this, values);
}

Buffer<float> Array::read() const {
  Buffer<float> values(layout_.shape().size());
  read(values);
  return values;
}

void Array::fill(float value) { workspace_->run(layout_, {Fill{*this, value}}); }

void Array::add(const Array& other) { workspace_->run(layout_, {Add{*this, other}}); }

}  // namespace osem
