#include "mockdriver/model/machine.h"

#include "mockdriver/model/kernels/module.h"
#include "mockdriver/model/work/traffic.h"

namespace zesim::model {

Machine::~Machine() {
  stopping = true;
  scheduler.stop();
  observer = nullptr;
  scheduler.work.abandonAll();
  for (Object* object : handles.liveObjects())
    if (object->type == &Module::kind) // linked modules hold each other
      static_cast<Module*>(object)->unlink();
}

SysmanDriver& Machine::sysman() {
  if (!sysman_) {
    sysman_ = &makeSysman(topology, cards, handles);
    scheduler.work.meter = [this](const Command& command) { countTraffic(*sysman_, command); };
  }
  return *sysman_;
}

void Machine::forked(const std::string& ledgerFile) {
  try {
    ledger.forked(ledgerFile);
  } catch (const std::runtime_error& error) {
    observer->failed(std::string("a forked process cannot share the machine: ") + error.what());
  }
  scheduler.forked();
  memory.forked();
  for (Object* object : handles.liveObjects())
    object->inherited = true;
}

} // namespace zesim::model
