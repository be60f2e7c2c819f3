#pragma once

#include "tests/sycl/sections.h"

#include <sycl/sycl.hpp>

#include <new>

namespace zesim::sycltest {

inline sycl::queue inOrderQueue() {
  return sycl::queue{sycl::property::queue::in_order{}};
}

/// A USM allocation that waits for its queue before it is read or freed.
template <class T>
class UsmArray {
public:
  UsmArray(const sycl::queue& queue, size_t count, sycl::usm::alloc kind = sycl::usm::alloc::device)
      : queue_(queue), count_(count), data_(sycl::malloc<T>(count, queue, kind)) {
    if (data_ == nullptr)
      throw std::bad_alloc();
  }
  UsmArray(const sycl::queue& queue, const std::vector<T>& values, sycl::usm::alloc kind = sycl::usm::alloc::device)
      : UsmArray(queue, values.size(), kind) {
    queue_.copy(values.data(), data_, count_).wait_and_throw();
  }
  UsmArray(const UsmArray&) = delete;
  UsmArray& operator=(const UsmArray&) = delete;
  ~UsmArray() {
    queue_.wait();
    sycl::free(data_, queue_);
  }

  T* data() const { return data_; }

  std::vector<T> read() {
    std::vector<T> values(count_);
    queue_.wait_and_throw();
    queue_.copy(data_, values.data(), count_).wait_and_throw();
    return values;
  }

private:
  sycl::queue queue_;
  size_t count_;
  T* data_;
};

template <class T, sycl::access::address_space space = sycl::access::address_space::generic_space>
using DeviceAtomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, space>;

template <class T>
using LocalAtomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                                     sycl::access::address_space::local_space>;

} // namespace zesim::sycltest
