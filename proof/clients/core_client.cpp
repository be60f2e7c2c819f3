#include "adapter/core/commands.h"
#include "adapter/core/context.h"
#include "adapter/core/error.h"
#include "proof/clients/client.h"

#include <algorithm>

namespace zesim::proof {
namespace {

using adapter::Buffer;
using adapter::Context;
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
    throw CallFailed{resultOf(error)};
  }
}

template <class Object>
Object& as(Client::Handle handle) {
  return *static_cast<Object*>(handle);
}

template <class Object>
void release(Client::Handle handle) {
  adapter::Ref<Object>::adopt(&as<Object>(handle));
}

adapter::Link linkOf(Accessor<Client::Handle> accessor, Owner<Client::Handle> owner) {
  return {Accessor(&as<adapter::Device>(accessor.device)), Owner(&as<adapter::Device>(owner.device))};
}

void append(std::vector<Client::Handle>& handles, const std::vector<std::unique_ptr<adapter::Device>>& devices) {
  for (const auto& device : devices)
    handles.push_back(device.get());
}

class CoreClient final : public Client {
public:
  CoreClient(const Driver& driver, adapter::Options options) : adapter_(driver, std::move(options)) {}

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
    checked([&] { append(handles, as<adapter::Device>(device).tiles()); });
    return handles;
  }

  ze_device_handle_t nativeDevice(Handle device) override { return as<adapter::Device>(device).handle(); }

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
    std::ranges::transform(devices, members.begin(), [](Handle device) { return &as<adapter::Device>(device); });
    return checked([&] { return adapter::make<Context>(members).leak(); });
  }

  void releaseContext(Handle context) override { release<Context>(context); }

  void* allocate(Handle context, Handle device, size_t size) override {
    const adapter::MemoryRequest request{.device = &as<adapter::Device>(device), .size = size};
    return checked([&] { return as<Context>(context).memory().allocate(request); });
  }

  void free(Handle context, void* memory) override {
    checked([&] { as<Context>(context).memory().free(memory); });
  }

  Handle createBuffer(Handle context, size_t size) override {
    return checked([&] { return adapter::make<Buffer>(as<Context>(context), size).leak(); });
  }

  void releaseBuffer(Handle buffer) override { release<Buffer>(buffer); }

  Handle createQueue(Handle context, Handle device) override {
    return checked([&] { return adapter::make<Queue>(as<Context>(context), as<adapter::Device>(device)).leak(); });
  }

  void finish(Handle queue) override {
    checked([&] { as<Queue>(queue).finish(); });
  }

  void releaseQueue(Handle queue) override { release<Queue>(queue); }

  void copy(Handle queue, void* to, const void* from, size_t size, bool blocking) override {
    transfer(queue, Place(to), Place(from), size, blocking);
  }

  void writeBuffer(Handle queue, Handle buffer, size_t offset, std::span<const uint8_t> bytes) override {
    transfer(queue, Place(as<Buffer>(buffer), offset), Place(bytes.data()), bytes.size(), true);
  }

  void readBuffer(Handle queue, Handle buffer, std::span<uint8_t> bytes) override {
    transfer(queue, Place(bytes.data()), Place(as<Buffer>(buffer)), bytes.size(), true);
  }

private:
  static void transfer(Handle queue, const Place& to, const Place& from, size_t size, bool blocking) {
    checked([&] { adapter::copy(as<Queue>(queue), to, from, {size}, {.blocking = blocking}); });
  }

  adapter::Adapter adapter_;
};

} // namespace

std::unique_ptr<Client> Client::make(const Driver& driver, adapter::Options options) {
  return std::make_unique<CoreClient>(driver, std::move(options));
}

std::string_view Client::route() {
  return "the adapter's core (this build has no Unified Runtime)";
}

} // namespace zesim::proof
