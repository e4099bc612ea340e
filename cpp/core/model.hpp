#pragma once

#include <atomic>
#include <memory>

#include "core/buffer.hpp"
#include "core/target.hpp"

namespace linclass {

struct Parts;

/// A classifier, copied and packed for one target, that computes in T. Any number of threads may
/// use it at once.
template <class T>
class Model {
 public:
  /// Null on failure. T must hold every weight exactly.
  static std::unique_ptr<Model> build(const Definition& definition, const Target& target,
                                      Status& status);

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() { delete depth_.load(); }

  /// A multiclass model needs this before Op::depth. It allocates, and takes up to 2^31 operations.
  Status prepare_depth() const;

  /// A view of this model's own copies, from which another may be built.
  [[nodiscard]] Definition definition() const;

  [[nodiscard]] const Target& target() const { return *target_; }
  [[nodiscard]] const Packed<T>& packed() const { return packed_; }
  [[nodiscard]] std::size_t bytes() const {
    return memory_.memory().size + (narrowed_ ? narrowed_->memory_.memory().size : 0);
  }

  /// A float64 model of few classes, rounded to float32; otherwise null. It is a screen for rows
  /// that float32 holds: a label that its bound proves is this model's, but nothing else of it is.
  [[nodiscard]] const Model<float>* narrowed() const { return narrowed_.get(); }

  /// Null before prepare_depth.
  [[nodiscard]] const Separations<T>* separations() const {
    const Depth* depth = depth_.load(std::memory_order_acquire);
    return depth != nullptr ? &depth->separations : nullptr;
  }

 private:
  template <class>
  friend class Model;

  struct Depth {
    Buffer memory;
    Separations<T> separations;
  };

  explicit Model(const Target& target) : target_(&target) {}

  static std::unique_ptr<Model> pack(const Definition& definition, const Target& target,
                                     const Parts& parts, Status& status);

  const Target* target_;
  Buffer memory_;
  Packed<T> packed_;
  std::unique_ptr<Model<float>> narrowed_;
  mutable std::atomic<Depth*> depth_{nullptr};
};

/// Stores `made` unless another thread was first, and returns the winner. A lock could be left
/// held in a forked child.
template <class Made>
Made* publish(std::atomic<Made*>& slot, std::unique_ptr<Made> made) {
  Made* earlier = nullptr;
  return slot.compare_exchange_strong(earlier, made.get()) ? made.release() : earlier;
}

}  // namespace linclass
