// Copies, fills and buffers give right data, and the simulator finds nothing, on every route and in any legal order.

#include "tests/adapter/rig.h"

namespace zesim::adapter::test {
namespace {

constexpr size_t bytes = 1000;
constexpr size_t chunk = 96;

/// Runs `body(rig, queue options, a, b)` for each ordered pair of devices, kind of queue and schedule, on machines with
/// links both ways, one way, none, and one that lies.
void forEachRoute(const std::function<void(Rig&, QueueOptions, size_t, size_t)>& body) {
  const std::string lying = "devices: [{name: a, model: arc-a770}, {name: b, model: arc-a770}]\n"
                            "faults: {links: [{accessor: a, owner: b, effect: refuses}]}";
  for (const std::string& topology :
       {std::string("dual-dgpu"), std::string("one-way-ring"), std::string("dual-dgpu-no-p2p"), lying}) {
    for (unsigned variant = 0; variant < 8; ++variant) {
      SCOPED_TRACE(topology + ", variant " + std::to_string(variant));
      const auto mode = (variant & 1) != 0 ? ResidencyMode::Restricted : ResidencyMode::Default;
      const auto schedule = (variant & 2) != 0 ? report::Schedule::Random : report::Schedule::Late;
      Rig rig(topology, {.residency = mode, .stagingChunkBytes = chunk},
              {.schedule = schedule, .seed = variant, .grace = {}});
      if (topology == lying)
        rig.tolerated = report::Rule::LinkRefused;
      for (size_t a = 0; a < rig.devices.size(); ++a)
        for (size_t b = 0; b < rig.devices.size(); ++b)
          body(rig, {.inOrder = (variant & 4) != 0}, a, b);
      EXPECT_LE(rig.warnings.size(), topology == lying ? 1U : 0U);
    }
  }
}

TEST(Copies, ArriveInOrderWhicheverDeviceIsAsked) {
  forEachRoute([](Rig& rig, QueueOptions options, size_t a, size_t b) {
    for (size_t runner = 0; runner < rig.devices.size(); ++runner) {
      const std::string data = sample(bytes, static_cast<unsigned>(runner));
      char* from = rig.allocate(a, bytes);
      char* to = rig.allocate(b, bytes);
      const auto writer = rig.queue(a, options);
      const auto copier = rig.queue(runner, options);
      const auto written = copy(*writer, Place(from), Place(data.data()), {bytes}, {.wantEvent = true});
      copy(*copier, Place(to), Place(from), {bytes}, {.after = std::array{written.get()}});
      if (!options.inOrder)
        barrier(*copier);
      EXPECT_EQ(rig.read(*copier, Place(to), bytes), data);
    }
  });
}

TEST(Copies, OfBoxesLeaveTheGapsAlone) {
  forEachRoute([](Rig& rig, QueueOptions options, size_t a, size_t b) {
    for (const Extent box : {Extent{10, 12, 2}, Extent{110, 2, 1}}) {
      const Pitches toPitches{box.width + 3, (box.width + 3) * (box.height + 1)};
      const Pitches fromPitches{box.width + 9, (box.width + 9) * box.height};
      const std::string data = sample(bytes);
      std::string expected(bytes, '.');
      char* to = rig.upload(b, expected);
      for (size_t z = 0; z < box.depth; ++z)
        for (size_t y = 0; y < box.height; ++y)
          expected.replace(z * toPitches.slice + y * toPitches.row, box.width, data,
                           z * fromPitches.slice + y * fromPitches.row, box.width);
      const auto queue = rig.queue(a, options);
      copy(*queue, Place(to, toPitches), Place(rig.upload(a, data), fromPitches), box, {.blocking = true});
      EXPECT_EQ(rig.read(*queue, Place(to), bytes), expected);
    }
  });
}

TEST(Copies, AreDirectOverALinkAndInBoundedChunksWithout) {
  Rig rig("igpu-dgpu", {.stagingChunkBytes = 100});
  char* onIntegrated = rig.allocate(0, bytes);
  char* onDiscrete = rig.allocate(1, bytes);
  copy(*rig.queue(1), Place(onIntegrated), Place(onDiscrete), {bytes});
  EXPECT_EQ(rig.simulation.calls(Function::zeCommandListAppendMemoryCopy), 1U);
  EXPECT_EQ(rig.simulation.calls(Function::zeMemAllocHost), 0U);
  copy(*rig.queue(0), Place(onIntegrated), Place(onDiscrete), {bytes});
  EXPECT_EQ(rig.simulation.calls(Function::zeCommandListAppendMemoryCopy), 1U + 2 * 10);
}

TEST(Copies, AreStagedWhereOneAllocationIsSmallerThanAChunk) {
  Rig rig("devices: [{name: a, model: arc-a770, memory: 1 MiB}, {name: b, model: arc-a770}]");
  char* to = rig.allocate(1, bytes);
  const auto queue = rig.queue(0);
  copy(*queue, Place(to), Place(rig.upload(0, sample(bytes))), {bytes});
  EXPECT_EQ(rig.read(*queue, Place(to), bytes), sample(bytes));
}

TEST(Copies, ThatFailPartWayLeaveNothingPending) {
  Rig rig("dual-dgpu-no-p2p", {.pooling = false, .stagingChunkBytes = chunk});
  char* from = rig.upload(0, sample(bytes));
  char* to = rig.allocate(1, bytes);
  const auto queue = rig.queue(0);
  rig.simulation.failCall(Function::zeCommandListAppendMemoryCopy, 5, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  EXPECT_EQ(errorOf([&] { copy(*queue, Place(to), Place(from), {bytes}); }).driverResult(),
            ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  copy(*rig.queue(1), Place(to), Place(sample(bytes, 1).data()), {bytes}, {.blocking = true});
  EXPECT_EQ(rig.read(*queue, Place(to), bytes), sample(bytes, 1));
}

TEST(Fills, TakeAnyPatternAndPitch) {
  forEachRoute([](Rig& rig, QueueOptions options, size_t a, size_t b) {
    for (const auto& [patternSize, box] : {std::pair<size_t, Extent>{4, {bytes}}, {5, {bytes}}, {8, {20, 14}}}) {
      const std::string pattern = sample(patternSize);
      const size_t pitch = box.height == 1 ? box.width : 32;
      std::string expected(bytes, '.');
      char* to = rig.upload(b, expected);
      for (size_t index = 0; index < box.width * box.height; ++index)
        expected[index / box.width * pitch + index % box.width] = pattern[index % patternSize];
      const auto queue = rig.queue(a, options);
      const auto done = fill(*queue, Place(to, {pitch}), std::as_bytes(std::span(pattern)), box, {.wantEvent = true});
      EXPECT_EQ(rig.read(*queue, Place(to), bytes, std::array{done.get()}), expected);
    }
  });
}

TEST(Buffers, KeepUnorderedWritesToDisjointPartsOnTwoDevices) {
  forEachRoute([](Rig& rig, QueueOptions options, size_t a, size_t b) {
    std::string expected = sample(bytes);
    const auto whole = make<Buffer>(*rig.context, bytes, BufferContents{expected.data()});
    const std::string left = sample(100, 1);
    const std::string right = sample(100, 2);
    const auto first = rig.queue(a, options);
    const auto second = rig.queue(b, options);
    const auto leftPart = make<Buffer>(*whole, 100U, 100U);
    const auto rightPart = make<Buffer>(*whole, 500U, 100U);
    const auto one = copy(*first, Place(*leftPart), Place(left.data()), {100}, {.wantEvent = true});
    const auto two = copy(*second, Place(*rightPart), Place(right.data()), {100}, {.wantEvent = true});
    expected.replace(100, 100, left).replace(500, 100, right);
    EXPECT_EQ(rig.read(*first, Place(*whole), bytes, std::array{one.get(), two.get()}), expected);
  });
}

TEST(Buffers, AreMappedOnOneDeviceAndUnmappedOnAnother) {
  forEachRoute([](Rig& rig, QueueOptions options, size_t a, size_t b) {
    for (const size_t size : {size_t{50}, bytes}) {
      std::string expected = sample(bytes);
      const auto buffer = make<Buffer>(*rig.context, bytes);
      const auto first = rig.queue(a, options);
      const auto second = rig.queue(b, options);
      copy(*first, Place(*buffer), Place(expected.data()), {bytes}, {.blocking = true});
      void* address = nullptr;
      map(*second, *buffer, {.offset = bytes - size, .size = size}, address, {.blocking = true});
      auto* mapped = static_cast<char*>(address);
      EXPECT_EQ(std::string(mapped, size), expected.substr(bytes - size));
      mapped[1] = expected[bytes - size + 1] = '!';
      unmap(*first, *buffer, address, {.blocking = true});
      EXPECT_EQ(rig.read(*second, Place(*buffer), bytes), expected);
    }
  });
}

TEST(Buffers, AreReadOnAnotherCardAfterTheWritesSoFar) {
  Rig rig("dual-dgpu");
  const std::string data = sample(bytes);
  const auto buffer = make<Buffer>(*rig.context, bytes);
  const auto writer = rig.queue(0);
  copy(*writer, Place(*buffer), Place(data.data()), {bytes});
  EXPECT_EQ(rig.read(*rig.queue(1), Place(*buffer), bytes), data);
}

TEST(Buffers, CopyBetweenContexts) {
  Rig rig("dual-dgpu-no-p2p");
  std::string data = sample(bytes);
  const auto from = make<Buffer>(*rig.context, bytes, BufferContents{data.data()});
  const auto to = make<Buffer>(*make<Context>(std::vector{rig.devices[1]}), bytes);
  const auto queue = rig.queue(0);
  copy(*queue, Place(*to), Place(*from), {bytes});
  EXPECT_EQ(rig.read(*queue, Place(*to), bytes), data);
}

TEST(Buffers, RefuseRegionsOutsideThem) {
  Rig rig("single");
  const auto buffer = make<Buffer>(*rig.context, bytes);
  const auto queue = rig.queue(0);
  for (const size_t offset : {size_t{1}, SIZE_MAX})
    EXPECT_EQ(errorOf([&] { rig.read(*queue, Place(*buffer, offset), bytes); }).status(), Status::InvalidSize);
  EXPECT_EQ(errorOf([&] { make<Buffer>(*buffer, 1U, bytes); }).status(), Status::InvalidSize);
  EXPECT_EQ(errorOf([&] { unmap(*queue, *buffer, &rig); }).status(), Status::InvalidValue);
}

} // namespace
} // namespace zesim::adapter::test
