// Virtual calls on objects that another kernel made.

#include "tests/sycl/usm_array.h"

namespace zesim::sycltest {

namespace experimental = sycl::ext::oneapi::experimental;

struct Scaling {
  SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable) virtual int apply(int x) const { return 2 * x; }
};

struct Squaring : Scaling {
  SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable) int apply(int x) const override { return x * x; }
};

struct ApplyInTurn {
  void operator()(sycl::id<1> i) const { results[i] = operations[i % 2].apply(static_cast<int>(i)); }
  auto get(experimental::properties_tag) const { return experimental::properties{experimental::assume_indirect_calls}; }

  const Scaling* operations;
  int* results;
};

namespace {

void virtualCalls() {
  sycl::queue queue = inOrderQueue();
  const UsmArray<Scaling> operations(queue, 2);
  UsmArray<int> results(queue, 50);
  queue.single_task([place = operations.data()] {
    new (place) Scaling;
    new (place + 1) Squaring;
  });
  queue.parallel_for(sycl::range<1>(50), ApplyInTurn{operations.data(), results.data()});
  expectEqual("results", results.read(), tabulate<int>(50, [](size_t i) { return i * (i % 2 == 0 ? 2 : i); }));
}

const Sections virtualSections = {{"virtual-calls", virtualCalls}};

} // namespace
} // namespace zesim::sycltest
