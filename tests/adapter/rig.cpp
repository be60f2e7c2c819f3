#include "tests/adapter/rig.h"

#include "mockdriver/topology/reader.h"

namespace zesim::adapter::test {
namespace {

Options collecting(Options options, std::vector<std::string>& warnings) {
  options.warn = [&warnings](std::string_view message) { warnings.emplace_back(message); };
  return options;
}

} // namespace

const Driver& simulatedDriver() {
  static const Driver driver = Driver::resolve([](const char* name) { return api::findEntryPoint(name); });
  return driver;
}

topology::Topology machine(const std::string& text) {
  return text.find(':') == std::string::npos ? topology::load(text) : topology::parse("version: 1\n" + text, "test");
}

void expectClean(api::Simulation& simulation, std::optional<report::Rule> tolerated) {
  simulation.checkLeaks();
  for (const report::Finding& finding : simulation.findings())
    EXPECT_TRUE(finding.rule == tolerated) << report::render(finding, false);
}

std::string sample(size_t size, unsigned seed) {
  std::string bytes(size, 0);
  for (size_t index = 0; index < size; ++index)
    bytes[index] = static_cast<char>('a' + (index * 7 + index / 23 + seed) % 26);
  return bytes;
}

Rig::Rig(const std::string& topology, Options options, const report::Options& schedule, const Driver& driver)
    : simulation(machine(topology), schedule), adapter(driver, collecting(std::move(options), warnings)) {
  for (const auto& device : adapter.platforms().front()->devices())
    devices.push_back(device.get());
  context = make<Context>(devices);
}

Rig::~Rig() {
  context = {};
  expectClean(simulation, tolerated);
}

char* Rig::allocate(size_t device, size_t size) {
  return static_cast<char*>(context->memory().allocate({.device = devices[device], .size = size}));
}

char* Rig::upload(size_t device, const std::string& bytes) {
  char* memory = allocate(device, bytes.size());
  copy(*queue(device), Place(memory), Place(bytes.data()), {bytes.size()});
  return memory;
}

std::string Rig::read(Queue& queue, const Place& from, size_t size, std::span<Event* const> after) {
  std::string bytes(size, '?');
  copy(queue, Place(bytes.data()), from, {size}, {.after = after, .blocking = true});
  return bytes;
}

Error errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "nothing was thrown";
  return {Status::UnsupportedFeature, ""};
}

} // namespace zesim::adapter::test
