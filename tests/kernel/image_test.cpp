// Images and samplers: formats, addressing, and the checks that other memory gets too.

#include "mockdriver/api/vendor.h"
#include "tests/kernel/kernel_gpu.h"

namespace zesim::test {
namespace {

constexpr const char* imageKernels = R"(
  kernel void sample(read_only image2d_t image, sampler_t sampler, global float4* out, float x) {
    *out = read_imagef(image, sampler, (float2)(x, 0.5f));
  }
  kernel void put(write_only image2d_t image, int x, float4 texel) { write_imagef(image, (int2)(x, 0), texel); }
  kernel void swap(read_write image2d_t image, global float4* out, int fences) {
    int x = get_local_id(0);
    write_imagef(image, (int2)(x, 0), (float4)(x));
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (fences)
      work_group_barrier(CLK_IMAGE_MEM_FENCE);
    out[x] = read_imagef(image, (int2)(x ^ 1, 0));
  }
  kernel void describe(read_only image2d_t image, global int* out) {
    out[0] = get_image_width(image);
    out[1] = get_image_channel_data_type(image) == CLK_UNORM_INT16 && get_image_channel_order(image) == CLK_RG;
  })";

using Texel = std::array<float, 4>;

ze_image_format_t formatOf(ze_image_format_layout_t layout, ze_image_format_type_t type) {
  return {layout,
          type,
          ZE_IMAGE_FORMAT_SWIZZLE_R,
          ZE_IMAGE_FORMAT_SWIZZLE_G,
          ZE_IMAGE_FORMAT_SWIZZLE_B,
          ZE_IMAGE_FORMAT_SWIZZLE_A};
}

/// Its images are one row of four pixels.
class ImageGpu : public KernelGpu {
public:
  using KernelGpu::KernelGpu;

  ze_result_t create(ze_image_handle_t& image, ze_image_format_t format, uint64_t width = 4) {
    const ze_image_desc_t desc{
        .stype = ZE_STRUCTURE_TYPE_IMAGE_DESC, .type = ZE_IMAGE_TYPE_2D, .format = format, .width = width, .height = 1};
    return zeImageCreate(context, devices[0], &desc, &image);
  }
  ze_image_handle_t image(ze_image_format_t format = formatOf(ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT)) {
    ze_image_handle_t made = nullptr;
    EXPECT_OK(create(made, format));
    return made;
  }
  ze_result_t upload(ze_command_list_handle_t list, ze_image_handle_t to, const ze_image_region_t* region = nullptr) {
    return zeCommandListAppendImageCopyFromMemory(list, to, array<float>({10, 20, 30, 40}).data(), region, nullptr, 0,
                                                  nullptr);
  }
  Texel sample(ze_image_handle_t from, float x, ze_sampler_desc_t desc = {}) {
    desc.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC;
    ze_sampler_handle_t sampler = nullptr;
    EXPECT_OK(zeSamplerCreate(context, devices[0], &desc, &sampler));
    const std::span out = zeros<Texel>(1);
    run(named("sample"), {}, {from, sampler, out, x});
    return out[0];
  }
  ze_kernel_handle_t named(const char* name) {
    module_ = module_ ? module_ : tryBuildSource(imageKernels).module;
    return kernel(module_, name);
  }

private:
  ze_module_handle_t module_ = nullptr;
};

using Images = WithOpenClC;

TEST_F(Images, SamplersAddressAndFilter) {
  ImageGpu gpu("single");
  ze_image_handle_t image = gpu.image();
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(gpu.upload(list, image));
  EXPECT_OK(finish(list));
  const auto red = [&](float x, ze_sampler_address_mode_t mode, bool linear, bool normalised) {
    return gpu.sample(image, x,
                      {.addressMode = mode,
                       .filterMode = linear ? ZE_SAMPLER_FILTER_MODE_LINEAR : ZE_SAMPLER_FILTER_MODE_NEAREST,
                       .isNormalized = normalised})[0];
  };
  EXPECT_EQ(gpu.sample(image, 2.9F), (Texel{30, 0, 0, 1}));
  EXPECT_EQ(red(1.75F, ZE_SAMPLER_ADDRESS_MODE_NONE, true, false), 22.5F);
  EXPECT_EQ(red(9, ZE_SAMPLER_ADDRESS_MODE_CLAMP, true, false), 40);
  EXPECT_EQ(red(4, ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, true, false), 20);
  EXPECT_EQ(red(-0.125F, ZE_SAMPLER_ADDRESS_MODE_REPEAT, false, true), 40);
  EXPECT_EQ(red(1, ZE_SAMPLER_ADDRESS_MODE_REPEAT, true, true), 25);
  EXPECT_EQ(red(1.375F, ZE_SAMPLER_ADDRESS_MODE_MIRROR, false, true), 30);
  EXPECT_EQ(red(1.25F, ZE_SAMPLER_ADDRESS_MODE_MIRROR, false, true), 40);
  EXPECT_EQ(red(-0.25F, ZE_SAMPLER_ADDRESS_MODE_MIRROR, false, true), 20);
  EXPECT_EQ(gpu.text(), "");
}

TEST_F(Images, FormatsRoundAndSaturate) {
  ImageGpu gpu("single");
  ze_image_format_t bgra = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM);
  std::swap(bgra.x, bgra.z);
  const std::pair<ze_image_format_t, uint32_t> pixels[] = {
      {formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM), 0x0000FF40},
      {formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_SNORM), 0x00817F20},
      {bgra, 0x0040FF00},
      {formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_FLOAT), 0x40003400},
      {formatOf(ZE_IMAGE_FORMAT_LAYOUT_11_11_10, ZE_IMAGE_FORMAT_TYPE_FLOAT), 0x400 << 11 | 0x340},
      {formatOf(ZE_IMAGE_FORMAT_LAYOUT_5_6_5, ZE_IMAGE_FORMAT_TYPE_UNORM), 8 << 11 | 63 << 5}};
  for (const auto& [format, wanted] : pixels) {
    ze_image_handle_t image = gpu.image(format);
    gpu.run(gpu.named("put"), {}, {image, 1, Texel{0.25F, 2, -3, 0}});
    const std::span bytes = gpu.zeros(1);
    const ze_image_region_t second{.originX = 1, .width = 1, .height = 1};
    ze_command_list_handle_t list = gpu.inOrderList();
    EXPECT_OK(zeCommandListAppendImageCopyToMemory(list, bytes.data(), image, &second, nullptr, 0, nullptr));
    EXPECT_OK(finish(list));
    EXPECT_EQ(bytes[0], wanted) << format.layout;
    EXPECT_NEAR(gpu.sample(image, 1)[0], 0.25, 0.01) << format.layout;
  }
  const std::span facts = gpu.zeros(2);
  gpu.run(gpu.named("describe"), {},
          {gpu.image(formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_UNORM)), facts});
  EXPECT_EQ(valuesOf(facts), (std::vector{4U, 1U}));
  EXPECT_EQ(gpu.text(), "");
}

TEST_F(Images, AccessesOutsideAreFound) {
  ImageGpu gpu("single");
  gpu.run(gpu.named("put"), {}, {gpu.image(), 4, Texel{}});
  EXPECT_TRUE(contains(gpu.text(), "(4, 0) of an image of 4 x 1 pixels"));
  EXPECT_EQ(gpu.sample(gpu.image(), -1), Texel{});
  const ze_image_region_t tooFar{.originX = 1, .width = 4, .height = 1};
  EXPECT_RESULT(gpu.upload(gpu.inOrderList(), gpu.image(), &tooFar), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "out-of-bounds, out-of-bounds, out-of-bounds");
}

TEST_F(Images, MustOutliveTheirUsers) {
  ImageGpu gpu("single");
  ze_image_handle_t image = gpu.image();
  ze_kernel_handle_t put = gpu.named("put");
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(gpu.append(list, put, {}, {image, 0, Texel{}}));
  EXPECT_OK(zeImageDestroy(image));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "in-use");
  const ze_group_count_t one{1, 1, 1};
  EXPECT_OK(zeCommandListAppendLaunchKernel(list, put, &one, nullptr, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "in-use, use-after-free");
}

TEST_F(Images, RaceLikeOtherMemory) {
  report::Options options;
  options.strict = true;
  ImageGpu gpu("single", options);
  ze_image_handle_t image = gpu.image();
  ze_command_list_handle_t list = gpu.outOfOrderList();
  EXPECT_OK(gpu.upload(list, image));
  EXPECT_OK(gpu.append(list, gpu.named("put"), {}, {image, 0, Texel{}}));
  EXPECT_OK(finish(list));
  EXPECT_EQ(gpu.rules(), "race");
}

TEST_F(Images, AreOrderedByABarrierThatFencesThem) {
  for (const int fences : {1, 0}) {
    ImageGpu gpu("single", {.grace = {}, .strict = true});
    gpu.run(gpu.named("swap"), line(1, 4), {gpu.image(), gpu.zeros<Texel>(4), fences});
    EXPECT_EQ(gpu.rules(), fences != 0 ? "" : "race");
  }
}

TEST(PitchedImages, TakeTheProgramsPitchAndRefuseSrgb) {
  ImageGpu gpu("single");
  const std::span pixels = gpu.zeros(256), out = gpu.zeros(2);
  pixels[0] = 5;
  pixels[128] = 6;
  api::CustomPitch pitch{.stype = api::CustomPitch::type, .rowPitch = 512};
  const ze_image_pitched_exp_desc_t over{ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC, &pitch, pixels.data()};
  ze_image_desc_t desc{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                       .pNext = &over,
                       .type = ZE_IMAGE_TYPE_2D,
                       .format = formatOf(ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_UINT),
                       .width = 1,
                       .height = 2};
  ze_image_handle_t image = nullptr;
  EXPECT_OK(zeImageCreate(gpu.context, gpu.devices[0], &desc, &image));
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(zeCommandListAppendImageCopyToMemory(list, out.data(), image, nullptr, nullptr, 0, nullptr));
  EXPECT_OK(finish(list));
  EXPECT_EQ(valuesOf(out), (std::vector<uint32_t>{5, 6}));

  pitch.rowPitch = 2;
  EXPECT_RESULT(zeImageCreate(gpu.context, gpu.devices[0], &desc, &image), INVALID_ARGUMENT);
  const ze_srgb_ext_desc_t srgb{.stype = ZE_STRUCTURE_TYPE_SRGB_EXT_DESC, .sRGB = 1};
  desc.pNext = &srgb;
  EXPECT_RESULT(zeImageCreate(gpu.context, gpu.devices[0], &desc, &image), UNSUPPORTED_FEATURE);
  EXPECT_EQ(gpu.rules(), "invalid-argument, unsupported");
}

TEST(BindlessImages, MustBeResidentAndAlive) {
  ImageGpu gpu("single");
  ze_kernel_handle_t read = gpu.kernel(
      {.parameters = {"i64"},
       .body = "%id = OpCopyObject %i64 %a0\n!0x00041981 %image %bound %id\n%texel = OpImageRead %f4 %bound %c0",
       .declarations = "%image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly\n%f4 = OpTypeVector %f32 4"});
  ze_image_handle_t image = gpu.image();
  uint64_t handle = 0;
  EXPECT_OK(zeImageGetDeviceOffsetExp(image, &handle));
  gpu.run(read, {}, {handle});
  EXPECT_OK(zeContextMakeImageResident(gpu.context, gpu.devices[0], image));
  gpu.run(read, {}, {handle});
  EXPECT_OK(zeImageDestroy(image));
  gpu.run(read, {}, {handle});
  gpu.run(read, {}, {uint64_t{7}});
  EXPECT_EQ(gpu.rules(), "not-resident, use-after-free, invalid-handle");
}

TEST(ImageCreation, SaysWhyItFails) {
  ze_image_handle_t image = nullptr;
  const ze_image_format_t plain = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UINT);
  ImageGpu arc("single");
  EXPECT_RESULT(arc.create(image, formatOf(ZE_IMAGE_FORMAT_LAYOUT_NV12, ZE_IMAGE_FORMAT_TYPE_UINT)),
                UNSUPPORTED_IMAGE_FORMAT);
  EXPECT_RESULT(arc.create(image, plain, 16385), INVALID_ARGUMENT);
  EXPECT_EQ(arc.rules(), "unsupported, invalid-argument");
  ImageGpu max("max1100x4");
  EXPECT_RESULT(max.create(image, plain), UNSUPPORTED_FEATURE);
  EXPECT_TRUE(contains(max.text(), "has no images"));
}

} // namespace
} // namespace zesim::test
