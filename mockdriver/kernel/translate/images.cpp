// Images and samplers. An image is its id, and a sampled image has the sampler's bits above that.

#include "mockdriver/kernel/translate/translator.h"

namespace zesim::kernel {

/// The image and three coordinates.
Scalars Translator::imageOperands(Id image, Id coordinate) {
  Scalars operands = value(coordinate).leaves;
  if (operands.empty())
    invalid("the coordinate is not a scalar or a vector");
  for (Scalar& part : operands)
    part = part.type.isFloat() ? resizeFloat(part, 32) : resize(part, 32, true);
  operands.resize(3, builder_.constant(operands[0].type, 0));
  operands.insert(operands.begin(), scalar(image));
  facts_.usesImages = true;
  return operands;
}

void Translator::readTexel(const Instruction& instruction, uint32_t operation) {
  const Scalars operands = imageOperands(instruction[2], instruction[3]);
  const Scalar first = builder_.rawService(Service::ImageRead, operation, operands[1].type, operands);
  const Scalar rest = builder_.rawService(Service::ImageRest, 0, int64Type, {builder_.int64(0)});
  const spirv::Type& type = resultType(instruction);
  Scalars texel = reinterpret({first, rest}, type.scalar.isFloat() ? singleType : int32Type);
  texel.resize(std::min<size_t>(type.leafCount, texel.size()));
  for (Scalar& part : texel)
    part = type.scalar.isFloat() ? resizeFloat(part, type.scalar.bits) : resize(part, type.scalar.bits);
  define(instruction, std::move(texel));
}

bool Translator::image(const Instruction& instruction) {
  const auto query = [&](ImageProperty property) {
    facts_.usesImages = true;
    return resize(
        builder_.service(Service::ImageQuery, static_cast<uint32_t>(property), int64Type, {scalar(instruction[2])}),
        resultType(instruction).scalar.bits);
  };
  const auto word = [&](size_t position) { return resize(bitsOf(scalar(instruction[position])), 64); };
  const auto defineImage = [&](Scalar bits) { define(instruction, {bitCast(bits, pointerType)}); };
  switch (instruction.opcode) {
  case spv::OpSampledImage:
    defineImage(word(2) | word(3) << imageIdBits);
    break;
  case spv::OpImage:
  case spirv::newer::opHandleToImage:
  case spirv::newer::opHandleToSampledImage:
    defineImage(word(2) & builder_.int64(lowBits(imageIdBits)));
    break;
  case spv::OpImageRead:
  case spv::OpImageFetch:
    readTexel(instruction, 0);
    break;
  case spv::OpImageSampleExplicitLod: // Level Zero's images have one level
    readTexel(instruction, sampled);
    break;
  case spv::OpImageWrite: {
    Scalars operands = imageOperands(instruction[0], instruction[1]);
    ScalarType component = int32Type;
    for (const Scalar& part : value(instruction[2]).leaves)
      component = operands.emplace_back(part.type.isFloat() ? resizeFloat(part, 32) : part).type;
    operands.resize(8, builder_.int64(0));
    builder_.rawService(Service::ImageWrite, 0, component, operands);
    break;
  }
  case spv::OpImageQuerySize:
  case spv::OpImageQuerySizeLod: {
    Scalars size;
    while (size.size() < std::min<size_t>(resultType(instruction).leafCount, 3))
      size.push_back(query(static_cast<ImageProperty>(size.size())));
    define(instruction, std::move(size));
    break;
  }
  case spv::OpImageQueryFormat:
    define(instruction, {query(ImageProperty::ChannelType)});
    break;
  case spv::OpImageQueryOrder:
    define(instruction, {query(ImageProperty::ChannelOrder)});
    break;
  default:
    return false;
  }
  return true;
}

} // namespace zesim::kernel
