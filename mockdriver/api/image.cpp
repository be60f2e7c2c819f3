// Images, their copies, and samplers.

#include "mockdriver/api/arguments.h"
#include "mockdriver/api/ipc.h"
#include "mockdriver/api/vendor.h"
#include "mockdriver/model/kernels/image_copies.h"

#include <fmt/core.h>

#include <bit>

namespace zesim::api {
namespace {

using model::CommandList;
using model::Context;
using model::Device;
using model::Image;

constexpr size_t largestRowPitch = 256 * KiB;

/// An enumerator as a number, since it may be none.
uint32_t numberOf(const auto& enumerator) {
  return std::bit_cast<uint32_t>(enumerator);
}

void zeDeviceGetImageProperties(Machine& machine, ze_device_handle_t device, ze_device_image_properties_t* out) {
  const bool hasImages = machine.get<Device>(device).properties().images;
  ze_device_image_properties_t& properties = required(machine, out, "pImageProperties");
  answer(properties, {});
  if (!hasImages)
    return;
  answer(properties, {.maxImageDims1D = model::maxImageSide,
                      .maxImageDims2D = model::maxImageSide,
                      .maxImageDims3D = model::maxImageDepth,
                      .maxImageBufferSize = model::maxImageBufferPixels,
                      .maxImageArraySlices = model::maxImageLayers,
                      .maxSamplers = 16,
                      .maxReadImageArgs = 128,
                      .maxWriteImageArgs = 128});
  if (auto* pitched = findExtension<ze_device_pitched_alloc_exp_properties_t>(
          properties, ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES, ZE_STRUCTURE_TYPE_PITCHED_ALLOC_DEVICE_EXP_PROPERTIES))
    answer(*pitched, {.maxImageLinearWidth = model::maxImageSide, .maxImageLinearHeight = model::maxImageSide});
  if (auto* pitches =
          findExtension<PitchLimits>(properties, ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES, PitchLimits::type))
    answer(*pitches, {.alignment = model::alignedRowPitch(1), .largest = largestRowPitch});
}

/// Programs try this to learn whether there are images, so it only warns.
Device& deviceWithImages(Machine& machine, const Context& context, ze_device_handle_t handle) {
  auto& device = machine.get<Device>(handle);
  machine.checkMembership(context, device);
  if (!device.properties().images)
    machine.refuse(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                   {.rule = Rule::Suspicious,
                    .message = fmt::format("{} has no images or samplers", device.name()),
                    .hint = "zeDeviceGetImageProperties gives limits of 0 for such a device"});
  return device;
}

kernel::Sampler samplerOf(Machine& machine, const ze_sampler_desc_t& desc) {
  using enum kernel::Sampler::Addressing;
  constexpr kernel::Sampler::Addressing modes[] = {None, Repeat, Edge, Border, Mirror};
  requireAtMost(machine, numberOf(desc.addressMode), ZE_SAMPLER_ADDRESS_MODE_MIRROR, "addressMode");
  requireAtMost(machine, numberOf(desc.filterMode), ZE_SAMPLER_FILTER_MODE_LINEAR, "filterMode");
  return {modes[desc.addressMode], desc.isNormalized != 0, desc.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR};
}

/// It has no address yet, and no gaps between its rows.
kernel::Image layoutOf(Machine& machine, const ze_image_desc_t& desc) {
  requireAtMost(machine, desc.flags, ZE_IMAGE_FLAG_KERNEL_WRITE | ZE_IMAGE_FLAG_BIAS_UNCACHED, "flags");
  requireAtMost(machine, numberOf(desc.type), ZE_IMAGE_TYPE_BUFFER, "type");
  const std::optional<kernel::PixelFormat> format = model::pixelFormatOf(desc.format);
  if (!format)
    machine.refuse(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
                   {.rule = Rule::Unsupported,
                    .message = fmt::format("images of layout {} and type {} are not simulated",
                                           numberOf(desc.format.layout), numberOf(desc.format.type))});
  if (const auto* colours =
          findExtension<const ze_srgb_ext_desc_t>(desc, ZE_STRUCTURE_TYPE_IMAGE_DESC, ZE_STRUCTURE_TYPE_SRGB_EXT_DESC);
      colours && colours->sRGB != 0)
    refuseUnsupported(machine, "sRGB");
  kernel::Image image{.arrayed = desc.type == ZE_IMAGE_TYPE_1DARRAY || desc.type == ZE_IMAGE_TYPE_2DARRAY,
                      .format = *format};
  if (desc.type == ZE_IMAGE_TYPE_2D || desc.type == ZE_IMAGE_TYPE_2DARRAY || desc.type == ZE_IMAGE_TYPE_3D)
    image.dimensions = desc.type == ZE_IMAGE_TYPE_3D ? 3 : 2;
  const std::array<uint64_t, 3> given{desc.width, desc.height, desc.depth};
  const uint64_t longest = desc.type == ZE_IMAGE_TYPE_BUFFER ? model::maxImageBufferPixels
                           : image.dimensions == 3           ? model::maxImageDepth
                                                             : model::maxImageSide;
  const auto take = [&](size_t axis, uint64_t size, uint64_t limit) {
    if (size == 0 || size > limit)
      refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                     fmt::format("a side of the image is {}, and must be from 1 to {}", size, limit));
    image.size[axis] = size;
  };
  for (size_t axis = 0; axis < image.dimensions; ++axis)
    take(axis, given[axis], longest);
  if (image.arrayed)
    take(image.dimensions, std::max(desc.arraylevels, 1U), model::maxImageLayers);
  image.rowPitch = image.size[0] * format->bytes();
  image.slicePitch = image.rowPitch * image.size[1];
  if (const auto* own =
          findExtension<const ze_sampler_desc_t>(desc, ZE_STRUCTURE_TYPE_IMAGE_DESC, ZE_STRUCTURE_TYPE_SAMPLER_DESC))
    image.sampler = samplerOf(machine, *own).bits();
  return image;
}

/// For an image over the program's own memory. `custom` may be null, and a pitch of 0 in it is the default.
void setPitches(Machine& machine, kernel::Image& layout, const CustomPitch* custom) {
  const auto chosen = [&](uint64_t given, uint64_t otherwise, uint64_t least, uint64_t most) {
    if (given != 0 && (given < least || given > most))
      refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT,
                     fmt::format("a pitch of the image is {}, and must be from {} to {}", given, least, most));
    return given != 0 ? given : otherwise;
  };
  layout.rowPitch =
      chosen(custom ? custom->rowPitch : 0, model::alignedRowPitch(layout.rowPitch), layout.rowPitch, largestRowPitch);
  const uint64_t plane = layout.rowPitch * layout.size[1];
  layout.slicePitch = chosen(custom ? custom->slicePitch : 0, plane, plane, largestRowPitch * model::maxImageSide);
}

ze_image_handle_t addImage(Machine& machine, Context& context, Device& device, const kernel::Image& layout,
                           auto... fd) {
  return machine.handles.add(std::make_shared<Image>(machine.memory, context, device, layout, fd...))
      .template as<ze_image_handle_t>();
}

void zeImageGetProperties(Machine& machine, ze_device_handle_t device, const ze_image_desc_t* desc,
                          ze_image_properties_t* out) {
  const bool hasImages = machine.get<Device>(device).properties().images;
  const bool isKnown = model::pixelFormatOf(required(machine, desc, "desc").format).has_value();
  required(machine, out, "pImageProperties").samplerFilterFlags =
      hasImages && isKnown ? ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR : 0;
}

void zeImageCreate(Machine& machine, ze_context_handle_t contextHandle, ze_device_handle_t deviceHandle,
                   const ze_image_desc_t* desc, ze_image_handle_t* out) {
  auto& context = machine.get<Context>(contextHandle);
  Device& device = deviceWithImages(machine, context, deviceHandle);
  requirePointer(machine, out, "phImage");
  kernel::Image layout = layoutOf(machine, required(machine, desc, "desc"));
  if (const auto* pitched = findExtension<const ze_image_pitched_exp_desc_t>(
          *desc, ZE_STRUCTURE_TYPE_IMAGE_DESC, ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC)) {
    requirePointer(machine, pitched->ptr, "ptr");
    layout.address = reinterpret_cast<uintptr_t>(pitched->ptr);
    setPitches(machine, layout,
               findExtension<const CustomPitch>(*desc, ZE_STRUCTURE_TYPE_IMAGE_DESC, CustomPitch::type));
  }
  const auto* file = findExtension<const ze_external_memory_import_fd_t>(*desc, ZE_STRUCTURE_TYPE_IMAGE_DESC,
                                                                         ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
  *out = file ? addImage(machine, context, device, layout, file->fd) : addImage(machine, context, device, layout);
}

void zeImageViewCreateExt(Machine& machine, ze_context_handle_t contextHandle, ze_device_handle_t deviceHandle,
                          const ze_image_desc_t* desc, ze_image_handle_t handle, ze_image_handle_t* out) {
  auto& context = machine.get<Context>(contextHandle);
  Device& device = deviceWithImages(machine, context, deviceHandle);
  const kernel::Image& whole = machine.get<Image>(handle).layout();
  requirePointer(machine, out, "phImageView");
  kernel::Image layout = layoutOf(machine, required(machine, desc, "desc"));
  layout.address = whole.address;
  if (layout.rowPitch <= whole.rowPitch && layout.size[1] <= whole.size[1]) {
    layout.rowPitch = whole.rowPitch;
    layout.slicePitch = whole.slicePitch;
  }
  *out = addImage(machine, context, device, layout);
}
constexpr auto zeImageViewCreateExp = zeImageViewCreateExt;

void zeImageDestroy(Machine& machine, ze_image_handle_t image) {
  machine.get<Image>(image).destroy();
}

void zeImageGetDeviceOffsetExp(Machine& machine, ze_image_handle_t image, uint64_t* offset) {
  required(machine, offset, "pDeviceOffset") = machine.get<Image>(image).id();
}

void zeImageGetMemoryPropertiesExp(Machine& machine, ze_image_handle_t handle, ze_image_memory_properties_exp_t* out) {
  const auto& image = machine.get<Image>(handle);
  answer(required(machine, out, "pMemoryProperties"),
         {.size = image.bytes().size(), .rowPitch = image.layout().rowPitch, .slicePitch = image.layout().slicePitch});
}

void zeImageGetAllocPropertiesExt(Machine& machine, ze_context_handle_t context, ze_image_handle_t handle,
                                  ze_image_allocation_ext_properties_t* out) {
  const auto& image = machine.get<Image>(handle);
  machine.checkMembership(machine.get<Context>(context), image);
  required(machine, out, "pImageAllocProperties").id = image.pixels().serial;
  if (auto* query = findExtension<ze_external_memory_export_fd_t>(
          *out, ZE_STRUCTURE_TYPE_IMAGE_ALLOCATION_EXT_PROPERTIES, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD))
    lendDescriptor(machine, exportable(machine.memory, requireAllocation(machine.memory, image.bytes(), "the image")),
                   *query);
}

void zeMemGetPitchFor2dImage(Machine& machine, ze_context_handle_t context, ze_device_handle_t device, size_t width,
                             size_t /*height*/, unsigned pixelBytes, size_t* pitch) {
  machine.checkMembership(machine.get<Context>(context), machine.get<Device>(device));
  required(machine, pitch, "rowPitch") = model::alignedRowPitch(width * pixelBytes);
}

void zeContextMakeImageResident(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                                ze_image_handle_t image) {
  makeResident(machine.memory, machine.get<Context>(context), machine.get<Device>(device),
               machine.get<Image>(image).bytes());
}

void zeContextEvictImage(Machine& machine, ze_context_handle_t context, ze_device_handle_t device,
                         ze_image_handle_t image) {
  evict(machine.memory, machine.get<Context>(context), machine.get<Device>(device), machine.get<Image>(image).bytes());
}

ze_result_t zeCommandListAppendImageCopyRegion(Machine& machine, ze_command_list_handle_t handle,
                                               ze_image_handle_t destination, ze_image_handle_t source,
                                               const ze_image_region_t* destinationRegion,
                                               const ze_image_region_t* sourceRegion, ze_event_handle_t signal,
                                               uint32_t waitCount, ze_event_handle_t* waits) {
  auto& list = machine.get<CommandList>(handle);
  const model::ImageRegion to = regionOf(machine, machine.get<Image>(destination), destinationRegion);
  const model::ImageRegion from = regionOf(machine, machine.get<Image>(source), sourceRegion);
  if (to.extent != from.extent)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the regions of the two images differ in size");
  return list.append(makeCopy(list, to.layout, from.layout, to.extent, *list.context),
                     eventsOf(machine, signal, waitCount, waits));
}

ze_result_t zeCommandListAppendImageCopy(Machine& machine, ze_command_list_handle_t list, ze_image_handle_t destination,
                                         ze_image_handle_t source, ze_event_handle_t signal, uint32_t waitCount,
                                         ze_event_handle_t* waits) {
  return zeCommandListAppendImageCopyRegion(machine, list, destination, source, nullptr, nullptr, signal, waitCount,
                                            waits);
}

/// The layers of a one-dimensional array are its rows here, and slices to the program.
model::Layout inMemory(const Image& image, const model::ImageRegion& region, const void* pointer, uint32_t rowPitch,
                       uint32_t slicePitch) {
  const bool hasLayersAsRows = image.layout().arrayed && image.layout().dimensions == 1;
  return region.inMemory(pointer, hasLayersAsRows && slicePitch != 0 ? slicePitch : rowPitch, slicePitch);
}

ze_result_t zeCommandListAppendImageCopyToMemoryExt(Machine& machine, ze_command_list_handle_t handle,
                                                    void* destination, ze_image_handle_t source,
                                                    const ze_image_region_t* region, uint32_t rowPitch,
                                                    uint32_t slicePitch, ze_event_handle_t signal, uint32_t waitCount,
                                                    ze_event_handle_t* waits) {
  auto& list = machine.get<CommandList>(handle);
  const auto& image = machine.get<Image>(source);
  requirePointer(machine, destination, "dstptr");
  const model::ImageRegion from = regionOf(machine, image, region);
  return list.append(
      makeCopy(list, inMemory(image, from, destination, rowPitch, slicePitch), from.layout, from.extent, *list.context),
      eventsOf(machine, signal, waitCount, waits));
}

ze_result_t zeCommandListAppendImageCopyFromMemoryExt(Machine& machine, ze_command_list_handle_t handle,
                                                      ze_image_handle_t destination, const void* source,
                                                      const ze_image_region_t* region, uint32_t rowPitch,
                                                      uint32_t slicePitch, ze_event_handle_t signal, uint32_t waitCount,
                                                      ze_event_handle_t* waits) {
  auto& list = machine.get<CommandList>(handle);
  const auto& image = machine.get<Image>(destination);
  requirePointer(machine, source, "srcptr");
  const model::ImageRegion to = regionOf(machine, image, region);
  return list.append(
      makeCopy(list, to.layout, inMemory(image, to, source, rowPitch, slicePitch), to.extent, *list.context),
      eventsOf(machine, signal, waitCount, waits));
}

ze_result_t zeCommandListAppendImageCopyToMemory(Machine& machine, ze_command_list_handle_t list, void* destination,
                                                 ze_image_handle_t source, const ze_image_region_t* region,
                                                 ze_event_handle_t signal, uint32_t waitCount,
                                                 ze_event_handle_t* waits) {
  return zeCommandListAppendImageCopyToMemoryExt(machine, list, destination, source, region, 0, 0, signal, waitCount,
                                                 waits);
}

ze_result_t zeCommandListAppendImageCopyFromMemory(Machine& machine, ze_command_list_handle_t list,
                                                   ze_image_handle_t destination, const void* source,
                                                   const ze_image_region_t* region, ze_event_handle_t signal,
                                                   uint32_t waitCount, ze_event_handle_t* waits) {
  return zeCommandListAppendImageCopyFromMemoryExt(machine, list, destination, source, region, 0, 0, signal, waitCount,
                                                   waits);
}

void zeSamplerCreate(Machine& machine, ze_context_handle_t handle, ze_device_handle_t device,
                     const ze_sampler_desc_t* desc, ze_sampler_handle_t* out) {
  auto& context = machine.get<Context>(handle);
  deviceWithImages(machine, context, device);
  requirePointer(machine, out, "phSampler");
  const kernel::Sampler state = samplerOf(machine, required(machine, desc, "desc"));
  *out = machine.handles.add(std::make_shared<model::Sampler>(context, state)).as<ze_sampler_handle_t>();
}

/// A kernel has copied what it needs of it.
void zeSamplerDestroy(Machine& machine, ze_sampler_handle_t sampler) {
  machine.handles.remove(machine.get<model::Sampler>(sampler));
}

} // namespace

void addImageEntries(EntryTable& table) {
  ZESIM_ENTRY(zeDeviceGetImageProperties);
  ZESIM_ENTRY(zeImageGetProperties);
  ZESIM_ENTRY(zeImageCreate);
  ZESIM_ENTRY(zeImageViewCreateExt);
  ZESIM_ENTRY(zeImageViewCreateExp);
  ZESIM_ENTRY(zeImageDestroy);
  ZESIM_ENTRY(zeImageGetDeviceOffsetExp);
  ZESIM_ENTRY(zeImageGetMemoryPropertiesExp);
  ZESIM_ENTRY(zeImageGetAllocPropertiesExt);
  ZESIM_ENTRY(zeMemGetPitchFor2dImage);
  ZESIM_ENTRY(zeContextMakeImageResident);
  ZESIM_ENTRY(zeContextEvictImage);
  ZESIM_ENTRY(zeCommandListAppendImageCopy);
  ZESIM_ENTRY(zeCommandListAppendImageCopyRegion);
  ZESIM_ENTRY(zeCommandListAppendImageCopyToMemory);
  ZESIM_ENTRY(zeCommandListAppendImageCopyToMemoryExt);
  ZESIM_ENTRY(zeCommandListAppendImageCopyFromMemory);
  ZESIM_ENTRY(zeCommandListAppendImageCopyFromMemoryExt);
  ZESIM_ENTRY(zeSamplerCreate);
  ZESIM_ENTRY(zeSamplerDestroy);
}

} // namespace zesim::api
