#include "mockdriver/model/machine.h"

#include "mockdriver/model/kernels/module.h"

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
  if (!sysman_)
    sysman_ = &makeSysman(topology, cards, handles);
  return *sysman_;
}

void Machine::forked() {
  scheduler.forked();
  memory.forked();
  for (Object* object : handles.liveObjects())
    object->inherited = true;
}

} // namespace zesim::model
