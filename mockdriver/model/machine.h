#pragma once

#include "mockdriver/model/objects/fabric.h"
#include "mockdriver/model/objects/sysman.h"
#include "mockdriver/model/schedule/scheduler.h"
#include "mockdriver/model/work/driver_owned.h"

namespace zesim::model {

/// A simulated machine and everything that a program has made on it. It only builds the parts; none of them sees it.
class Machine : public Core {
public:
  using Core::Core;
  /// Called without the lock. Waits for commands that are running.
  ~Machine();

  /// Made when it is first needed.
  SysmanDriver& sysman();

  /// In the child of a fork.
  void forked(const std::string& ledgerFile);

  Fabric fabric{topology, handles};
  Memory memory{*this};
  Scheduler scheduler{memory};
  DriverOwned driverOwned{memory};

private:
  SysmanDriver* sysman_ = nullptr;
};

} // namespace zesim::model
