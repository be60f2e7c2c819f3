#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace zesim::adapter {

/// The base of everything that a front end hands out as a handle. Its address is the handle.
class Object {
public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  /// The first word of every handle, which the front end's loader follows. The core only passes it on.
  const void* dispatch() const { return dispatch_; }

  uint32_t references() const { return references_.load(std::memory_order_relaxed); }
  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  /// True if that was the last reference.
  bool drop() { return references_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

protected:
  explicit Object(const void* dispatch) : dispatch_(dispatch) {}
  ~Object() = default;

private:
  const void* dispatch_;
  std::atomic<uint32_t> references_{1};
};

/// A counted reference to an Object.
template <class T>
class Ref {
public:
  Ref() = default;
  explicit Ref(T& object) : object_(&object) { object.retain(); }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_)
      object_->retain();
  }
  Ref(Ref&& other) noexcept : object_(other.leak()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ && object_->drop())
      delete object_;
  }

  /// Takes over a reference that the caller holds.
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  /// Hands this reference to the caller.
  T* leak() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

private:
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make(Arguments&&... arguments) {
  return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

/// A Level Zero object that the program made. The adapter destroys it only if it is `owned`.
template <class Handle>
struct Native {
  Handle handle = nullptr;
  bool owned = false;
};

} // namespace zesim::adapter
