// zesim's adapter through its core, for builds without Unified Runtime.

#include "adapter/core/command_buffer.h"
#include "adapter/core/context.h"
#include "adapter/core/error.h"
#include "adapter/core/usm.h"
#include "proof/clients/own/options.h"

#include <algorithm>

namespace zesim::proof {
namespace {

using adapter::Buffer;
using adapter::CommandBuffer;
using adapter::Context;
using adapter::Event;
using adapter::Kernel;
using adapter::Place;
using adapter::Queue;

Result resultOf(const adapter::Error& error) {
  switch (error.status()) {
  case adapter::Status::DriverFailed:
    return resultFor(error.driverResult());
  case adapter::Status::InvalidOperation:
    return Result::InvalidOperation;
  case adapter::Status::InvalidDevice:
    return Result::InvalidDevice;
  case adapter::Status::InvalidValue:
    return Result::InvalidValue;
  case adapter::Status::InvalidUsmSize:
    return Result::InvalidUsmSize;
  case adapter::Status::UnsupportedFeature:
    return Result::UnsupportedFeature;
  default:
    return Result::Other;
  }
}

template <class Action>
auto checked(Action action) {
  try {
    return action();
  } catch (const adapter::Error& error) {
    throw CallFailed{resultOf(error), std::string(nameOf(resultOf(error)))};
  }
}

template <class Object>
Object& object(Client::Handle handle) {
  return *static_cast<Object*>(handle);
}

template <class Object>
void release(Client::Handle handle) {
  adapter::Ref<Object>::adopt(&object<Object>(handle));
}

adapter::Link linkOf(Accessor<Client::Handle> accessor, Owner<Client::Handle> owner) {
  return {Accessor(&object<adapter::Device>(accessor.device)), Owner(&object<adapter::Device>(owner.device))};
}

void append(std::vector<Client::Handle>& handles, const std::vector<std::unique_ptr<adapter::Device>>& devices) {
  for (const auto& device : devices)
    handles.push_back(device.get());
}

class CoreClient final : public Client {
public:
  CoreClient(const Driver& driver, const Start& start) : adapter_(driver, ownOptions(start)) {}

  std::vector<Handle> devices() override {
    std::vector<Handle> handles;
    checked([&] {
      for (const auto& platform : adapter_.platforms())
        append(handles, platform->devices());
    });
    return handles;
  }

  std::vector<Handle> tiles(Handle device) override {
    std::vector<Handle> handles;
    checked([&] { append(handles, object<adapter::Device>(device).tiles()); });
    return handles;
  }

  ze_device_handle_t nativeDevice(Handle device) override { return object<adapter::Device>(device).handle(); }

  Answer query(Accessor<Handle> accessor, Owner<Handle> owner) override {
    const adapter::Link link = linkOf(accessor, owner);
    adapter::PeerTable& peers = link.accessor.platform().peers();
    return checked([&] { return Answer{peers.canAccess(link), peers.hasAtomics(link)}; });
  }

  void enable(Accessor<Handle> accessor, Owner<Handle> owner) override {
    const adapter::Link link = linkOf(accessor, owner);
    checked([&] { link.accessor.platform().residency().enable(link); });
  }

  void disable(Accessor<Handle> accessor, Owner<Handle> owner) override {
    const adapter::Link link = linkOf(accessor, owner);
    checked([&] { link.accessor.platform().residency().disable(link); });
  }

  Handle createContext(std::span<const Handle> devices) override {
    std::vector<adapter::Device*> members(devices.size());
    std::ranges::transform(devices, members.begin(), [](Handle device) { return &object<adapter::Device>(device); });
    return checked([&] { return adapter::make<Context>(members).leak(); });
  }

  void releaseContext(Handle context) override { release<Context>(context); }

  void* allocate(Handle context, MemoryKind kind, Handle device, size_t size) override {
    constexpr adapter::MemoryKind kinds[] = {adapter::MemoryKind::Device, adapter::MemoryKind::Host,
                                             adapter::MemoryKind::Shared};
    const adapter::MemoryRequest request{kinds[static_cast<size_t>(kind)], static_cast<adapter::Device*>(device), size};
    return checked([&] { return adapter::allocateUsm(object<Context>(context), request); });
  }

  void free(Handle context, void* memory) override {
    checked([&] { adapter::freeUsm(object<Context>(context), memory); });
  }

  void* allocateInOrder(Handle queue, size_t size) override {
    void* memory = nullptr;
    checked(
        [&] { adapter::allocateInOrder(object<Queue>(queue), adapter::MemoryKind::Device, size, nullptr, memory); });
    return memory;
  }

  void freeInOrder(Handle queue, void* memory) override {
    checked([&] { adapter::freeInOrder(object<Queue>(queue), memory); });
  }

  Handle createGraph(Handle context, Handle device) override {
    const CommandBuffer::Settings settings{.updatable = true};
    return checked([&] {
      return adapter::make<CommandBuffer>(object<Context>(context), object<adapter::Device>(device), settings).leak();
    });
  }

  void releaseGraph(Handle graph) override { release<CommandBuffer>(graph); }

  Handle createBuffer(Handle context, size_t size) override {
    return checked([&] { return adapter::make<Buffer>(object<Context>(context), size).leak(); });
  }

  void releaseBuffer(Handle buffer) override { release<Buffer>(buffer); }

  Handle createQueue(Handle context, Handle device, bool inOrder) override {
    const adapter::QueueOptions options{.inOrder = inOrder};
    return checked([&] {
      return adapter::make<Queue>(object<Context>(context), object<adapter::Device>(device), options).leak();
    });
  }

  void finish(Handle queue) override {
    checked([&] { object<Queue>(queue).finish(); });
  }

  void releaseQueue(Handle queue) override { release<Queue>(queue); }

  void wait(Handle event) override {
    checked([&] { object<Event>(event).wait(); });
  }

  void releaseEvent(Handle event) override { release<Event>(event); }

  void copy(const Enqueue& on, void* to, Region target, const void* from, Region source) override {
    if (on.graph)
      return submitGraph(on, [&](CommandBuffer& graph) {
        graph.copy({}, Place(to), Place(from), {target.width});
        graph.finalize();
      });
    transfer(on, Place(to, {target.pitch}), Place(from, {source.pitch}), {target.width, target.rows});
  }

  void fill(const Enqueue& on, void* to, Region target, std::span<const uint8_t> pattern) override {
    if (on.graph)
      return submitGraph(on, [&](CommandBuffer& graph) {
        graph.fill({}, Place(to), std::as_bytes(pattern), {target.width});
        graph.finalize();
      });
    submit(on, [&](Queue& queue, const auto& options) {
      return adapter::fill(queue, Place(to, {target.pitch}), std::as_bytes(pattern), {target.width, target.rows},
                           options);
    });
  }

  void barrier(const Enqueue& on) override { submit(on, adapter::barrier); }

  Handle createKernel(Handle context, Handle device, std::span<const uint32_t> spirv, const char* name) override {
    const auto* bytes = reinterpret_cast<const uint8_t*>(spirv.data());
    return checked([&] {
      const auto program = adapter::make<adapter::Program>(object<Context>(context),
                                                           adapter::Program::Bytes(bytes, bytes + spirv.size_bytes()));
      program->build({&object<adapter::Device>(device)}, "");
      auto kernel = adapter::make<Kernel>(*program, name);
      kernel->allowIndirectAccess();
      return kernel.leak();
    });
  }

  void releaseKernel(Handle kernel) override { release<Kernel>(kernel); }

  void launch(const Enqueue& on, Handle kernel, std::span<void* const> arguments, size_t workItems) override {
    if (on.graph)
      return submitGraph(on, [&](CommandBuffer& graph) {
        Kernel& launched = object<Kernel>(kernel);
        for (uint32_t index = 0; index < arguments.size(); ++index)
          launched.setPointer(index, nullptr);
        const CommandBuffer::Update update{
            &graph.launch({}, {adapter::Ref(launched), launched.arguments(), {.global = {workItems, 1, 1}}}),
            [&](CommandBuffer::KernelCall& call) {
              for (uint32_t index = 0; index < arguments.size(); ++index)
                launched.amend(call.arguments, index, static_cast<const void*>(&arguments[index]), sizeof(void*));
            }};
        graph.finalize();
        graph.update({&update, 1});
      });
    submit(on, [&](Queue& queue, const auto& options) {
      for (uint32_t index = 0; index < arguments.size(); ++index)
        object<Kernel>(kernel).setPointer(index, arguments[index]);
      return object<Kernel>(kernel).launch(queue, {.global = {workItems, 1, 1}}, options);
    });
  }

  void writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) override {
    transfer({queue, true}, Place(object<Buffer>(buffer), offset), Place(bytes.data()), {bytes.size()});
  }

  void readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) override {
    transfer({queue, true}, Place(bytes.data()), Place(object<Buffer>(buffer)), {bytes.size()});
  }

  uint8_t* map(Handle queue, Handle buffer, size_t offset, size_t size, bool write) override {
    void* mapped = nullptr;
    submit({queue, true}, [&](Queue& mapper, const auto& options) {
      return adapter::map(mapper, object<Buffer>(buffer), {.offset = offset, .size = size, .writes = write}, mapped,
                          options);
    });
    return static_cast<uint8_t*>(mapped);
  }

  void unmap(Handle queue, Handle buffer, uint8_t* mapped) override {
    submit({queue}, [&](Queue& mapper, const auto& options) {
      return adapter::unmap(mapper, object<Buffer>(buffer), mapped, options);
    });
  }

private:
  template <class Command>
  static void submit(const Enqueue& on, Command command) {
    std::vector<Event*> after(on.after.size());
    std::ranges::transform(on.after, after.begin(), [](Handle event) { return &object<Event>(event); });
    const adapter::SubmitOptions options{.after = after, .wantEvent = on.event != nullptr, .blocking = on.blocking};
    adapter::Ref<Event> event = checked([&] { return command(object<Queue>(on.queue), options); });
    if (on.event)
      *on.event = event.leak();
  }

  static void submitGraph(const Enqueue& on, const std::function<void(CommandBuffer&)>& record) {
    submit(on, [&](Queue& queue, const auto& options) {
      record(object<CommandBuffer>(on.graph));
      return object<CommandBuffer>(on.graph).submit(queue, options);
    });
  }

  static void transfer(const Enqueue& on, const Place& to, const Place& from, adapter::Extent extent) {
    submit(on, [&](Queue& queue, const auto& options) { return adapter::copy(queue, to, from, extent, options); });
  }

  adapter::Adapter adapter_;
};

} // namespace

std::unique_ptr<Client> makeOwnClient(const Driver& driver, const Start& start) {
  return std::make_unique<CoreClient>(driver, start);
}

std::string_view ownClientRoute() {
  return "the adapter's core (this build has no Unified Runtime)";
}

} // namespace zesim::proof
