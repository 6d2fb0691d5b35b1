// A back end's memory, and the work that it can do on any array. Each back end implements this once, and every
// operator and algorithm then runs on it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "projector/layout.hpp"

namespace osem {

class Array;
struct Step;

/// A cudaStream_t. Null is the default stream.
using GpuStream = void*;

/// One thread at a time may use it. Work runs in the order in which it is asked for, and may end after the call.
class Workspace : public std::enable_shared_from_this<Workspace> {
 public:
  explicit Workspace(Index value_bytes) : value_bytes_(value_bytes) {}
  virtual ~Workspace() = default;

  /// 4, or 8 for the reference.
  [[nodiscard]] Index value_bytes() const { return value_bytes_; }

  /// Memory that holds anything. When it is let go it stays in the workspace for the next request of about its size,
  /// so a loop allocates only in its first round, and operators that run in turn share their scratch.
  /// Throws OutOfMemory if a GPU has no room.
  [[nodiscard]] std::shared_ptr<void> take(Index bytes);
  /// Whether `take` would allocate nothing.
  [[nodiscard]] bool has_idle(Index bytes) const;

  template <class T>
  [[nodiscard]] std::shared_ptr<const T> take_copy(std::span<const T> values) {
    const std::shared_ptr<void> memory = take(static_cast<Index>(values.size_bytes()));
    copy_in(std::as_bytes(values), memory.get());
    return std::static_pointer_cast<const T>(memory);
  }

  virtual void zero(void* memory, Index bytes) = 0;
  /// Runs the step on every value of an array of this layout, but not on its padding.
  virtual void run(const Layout& layout, const Step& step) = 0;
  /// The sum of the products of two arrays of one layout, in float64, in an order that depends on the layout alone.
  /// It has finished when it returns.
  [[nodiscard]] virtual double dot(const Array& left, const Array& right) = 0;
  /// Returns when all the work asked for so far is done.
  virtual void wait() {}

  // From and to C order in host memory. Each has finished when it returns.
  virtual void write(std::span<const float> values, Array& array) = 0;
  virtual void read(const Array& array, std::span<float> values) = 0;

  // The same for the caller's memory on this workspace's GPU. The copy starts after all that is in `stream`, and what
  // is put there later waits for it. The host does not.
  virtual void write_on_gpu(const float* values, Array& array, GpuStream stream);
  virtual void read_on_gpu(const Array& array, float* values, GpuStream stream);

 private:
  struct Block {
    std::shared_ptr<void> memory;
    Index bytes;
  };

  [[nodiscard]] virtual std::shared_ptr<void> allocate(Index bytes) = 0;
  virtual void copy_in(std::span<const std::byte> bytes, void* memory) = 0;

  Index value_bytes_;
  std::vector<Block> blocks_;
};

/// Values on a back end, which start as 0. An array keeps its workspace alive.
class Array {
 public:
  Array(Workspace& workspace, Layout layout);
  Array(Workspace& workspace, Layout layout, std::span<const float> values) : Array(workspace, std::move(layout)) {
    write(values);
  }
  Array(Array&&) = default;
  Array& operator=(Array&&) = default;
  ~Array() = default;

  [[nodiscard]] Workspace& workspace() const { return *workspace_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  // As [slices, ny, nx] or [slices, views, bins] in host memory.
  void write(std::span<const float> values);
  void read(std::span<float> values) const;
  [[nodiscard]] Buffer<float> read() const;

  void clear() { workspace_->zero(memory_.get(), layout_.size() * workspace_->value_bytes()); }
  void fill(float value);
  /// `other` may have any packing, and either this shape or one slice of it.
  void add(const Array& other);

  /// For a back end's own kernels: in its memory, its precision and the layout's order.
  template <class Real = float>
  [[nodiscard]] Real* data() const {
    return static_cast<Real*>(memory_.get());
  }

 private:
  std::shared_ptr<Workspace> workspace_;
  Layout layout_;
  std::shared_ptr<void> memory_;
};

}  // namespace osem
