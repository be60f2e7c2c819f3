// Both kinds of device_global. The program has one kernel, since one of image scope must lie in a single module.

#include "tests/sycl/usm_array.h"

namespace zesim::sycltest {

namespace experimental = sycl::ext::oneapi::experimental;
experimental::device_global<int> globalBehindPointer;
experimental::device_global<int, decltype(experimental::properties{experimental::device_image_scope})> globalInImage;

namespace {

void deviceGlobals() {
  sycl::queue queue = inOrderQueue();
  int first = 10;
  int second = 20;
  queue.copy(&first, globalBehindPointer).wait();
  queue.copy(&second, globalInImage).wait();
  for (int round = 0; round < 2; ++round) {
    queue.single_task([] {
      globalBehindPointer.get() += 1;
      globalInImage.get() += 2;
    });
  }
  queue.copy(globalBehindPointer, &first).wait();
  queue.copy(globalInImage, &second).wait();
  expectEqual<int>("globals", {first, second}, {12, 24});
}

const Sections globals{{"device-globals", deviceGlobals}};

} // namespace
} // namespace zesim::sycltest
