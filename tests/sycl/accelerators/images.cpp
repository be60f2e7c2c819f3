// Images through accessors, and bindless ones in memory of their own and in the program's.

#include "tests/sycl/usm_array.h"

namespace zesim::sycltest {
namespace {

namespace bindless = sycl::ext::oneapi::experimental;

constexpr size_t imageWidth = 20, imageHeight = 6;

bool hasImages(const sycl::queue& queue) {
  if (queue.get_device().has(sycl::aspect::ext_oneapi_bindless_images))
    return true;
  skip("it has no images");
  return false;
}

void accessorImages() {
  sycl::queue queue = inOrderQueue();
  if (!hasImages(queue))
    return;
  auto before = converted<uint8_t>(randomInts(4 * imageWidth * imageHeight, 0, 255));
  std::vector<float> after(before.size());
  {
    const sycl::range<2> size(imageWidth, imageHeight);
    sycl::image<2> source(before.data(), sycl::image_channel_order::rgba, sycl::image_channel_type::unorm_int8, size);
    sycl::image<2> target(after.data(), sycl::image_channel_order::rgba, sycl::image_channel_type::fp32, size);
    sycl::sampler sampler(sycl::coordinate_normalization_mode::unnormalized, sycl::addressing_mode::clamp,
                          sycl::filtering_mode::nearest);
    queue.submit([&](sycl::handler& handler) {
      const auto in = source.get_access<sycl::float4, sycl::access::mode::read>(handler);
      const auto out = target.get_access<sycl::float4, sycl::access::mode::write>(handler);
      handler.parallel_for(size, [=](sycl::item<2> at) {
        const sycl::int2 place(at[0], at[1]);
        out.write(place, in.read(place + sycl::int2(0, 1), sampler));
      });
    });
  }
  expectNear("rows move up, and the border follows", after,
             tabulate<double>(
                 after.size(),
                 [&](size_t i) { return i + 4 * imageWidth < before.size() ? before[i + 4 * imageWidth] / 255.0 : 0; }),
             1e-6);
}

/// One kernel writes a ramp through an unsampled handle, and another filters it through a sampled one.
void bindlessImages() {
  sycl::queue queue = inOrderQueue();
  if (!hasImages(queue))
    return;
  const bindless::image_descriptor shape({imageWidth, imageHeight}, 1, sycl::image_channel_type::fp32);
  const bindless::bindless_image_sampler sampler(
      sycl::addressing_mode::repeat, sycl::coordinate_normalization_mode::normalized, sycl::filtering_mode::linear);
  const sycl::range<2> size(imageWidth, imageHeight);
  bindless::image_mem memory(shape, queue);
  auto surface = bindless::create_image(memory, shape, queue);
  queue.parallel_for(size, [=](sycl::item<2> at) {
    bindless::write_image(surface, sycl::int2(at[0], at[1]), static_cast<float>(at[0] + 100 * at[1]));
  });
  size_t pitch = 0;
  auto* pitched = static_cast<float*>(bindless::pitched_alloc_device(&pitch, shape, queue));
  queue.parallel_for(size, [=](sycl::item<2> at) {
    pitched[at[1] * pitch / sizeof(float) + at[0]] = bindless::fetch_image<float>(surface, sycl::int2(at[0], at[1]));
  });

  for (auto texture : {bindless::create_image(memory, sampler, shape, queue),
                       bindless::create_image(pitched, pitch, sampler, shape, queue)}) {
    UsmArray<float> samples(queue, imageWidth);
    queue.parallel_for(imageWidth, [=, out = samples.data()](size_t x) {
      out[x] = bindless::sample_image<float>(texture, sycl::float2(1 + static_cast<float>(x) / imageWidth, 0.5F));
    });
    expectNear(
        "between four pixels", samples.read(),
        tabulate<double>(imageWidth,
                         [](size_t x) { return 250 + static_cast<double>(x + (x + imageWidth - 1) % imageWidth) / 2; }),
        1e-5);
    bindless::destroy_image_handle(texture, queue);
  }
  bindless::destroy_image_handle(surface, queue);
  sycl::free(pitched, queue);
}

const Sections imageSections = {{"accessor-images", accessorImages}, {"bindless-images", bindlessImages}};

} // namespace
} // namespace zesim::sycltest
