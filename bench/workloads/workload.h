// The frame of the SYCL workloads. The program prints `name milliseconds checksum` for each that its command line
// names, or for all. bench/workloads.sh compares both numbers between devices.
#pragma once

#include <sycl/sycl.hpp>

#include <functional>
#include <memory>
#include <random>
#include <vector>

namespace zesim::workloads {

/// Owns a workload's arrays, and takes its time.
class Bench {
public:
  /// Whole numbers below `limit`, which are the same in every run.
  template <class T>
  T* random(size_t count, unsigned limit) {
    std::vector<T> values(count);
    for (T& value : values)
      value = static_cast<T>(static_cast<float>(dice_() % limit));
    return upload(values);
  }
  template <class T>
  T* zeros(size_t count) {
    return upload(std::vector<T>(count));
  }
  template <class T>
  T* upload(const std::vector<T>& values) {
    T* data = sycl::malloc_device<T>(values.size(), queue);
    arrays_.emplace_back(data, [this](void* array) { sycl::free(array, queue); });
    queue.copy(values.data(), data, values.size()).wait_and_throw();
    return data;
  }

  /// Keeps the best of several runs after a warm-up, and a checksum of what they leave in `result`.
  template <class T>
  void time(const T* result, size_t count, const std::function<void()>& submit) {
    timeRuns(submit);
    std::vector<T> values(count);
    queue.copy(result, values.data(), count).wait_and_throw();
    for (size_t i = 0; i < count; ++i)
      checksum += static_cast<double>(values[i]) * static_cast<double>(1 + i % 7);
  }

  /// For a kernel that takes a work-item and one local array.
  template <class T, int dimensions, class Kernel>
  void withLocal(sycl::nd_range<dimensions> range, size_t count, Kernel kernel) {
    queue.submit([&](sycl::handler& handler) {
      const sycl::local_accessor<T> local(count, handler);
      handler.parallel_for(range, [=](sycl::nd_item<dimensions> item) { kernel(item, local); });
    });
  }

  sycl::queue queue{sycl::property::queue::in_order{}};
  double milliseconds = 0, checksum = 0;

private:
  void timeRuns(const std::function<void()>& submit);

  std::minstd_rand dice_;
  std::vector<std::shared_ptr<void>> arrays_;
};

/// A constant of this type adds its workloads to the program.
struct Workloads {
  struct One {
    const char* name;
    void (*run)(Bench&);
  };
  Workloads(std::initializer_list<One> workloads);
};

} // namespace zesim::workloads
