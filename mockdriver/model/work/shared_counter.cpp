#include "mockdriver/model/work/shared_counter.h"

#include "mockdriver/model/work/event.h"

namespace zesim::model {
namespace {

using host::SharedFile;

/// A wait that is still pending after this many later signals follows a newer one. The file's pages cost only once
/// used.
constexpr uint64_t remembered = 16384;

struct Contents {
  struct Slot {
    EventState state;
    uint32_t card;
  };
  std::atomic<uint64_t> issued, latest;
  Slot slots[remembered];
};

Contents& contentsOf(const SharedFile& file) {
  return *reinterpret_cast<Contents*>(file.contents());
}

} // namespace

std::shared_ptr<SharedCounter> SharedCounter::create(uint32_t flags) {
  std::shared_ptr<SharedFile> file =
      SharedFile::create(SharedFile::Holds::Counter, sizeof(Contents), base::roundUp(sizeof(Contents), host::pageSize));
  file->header().poolFlags = flags;
  return std::make_shared<SharedCounter>(std::move(file));
}

std::shared_ptr<SharedCounter> SharedCounter::open(Core& core, const IpcHandle& handle) {
  std::shared_ptr<SharedFile> file = openIpcHandle(core, handle, SharedFile::Holds::Counter);
  for (const Object* object : core.handles.liveObjects())
    if (object->type == &Event::kind)
      if (const auto& known = static_cast<const Event*>(object)->shared;
          known && known->file_->inode() == file->inode())
        return known;
  return std::make_shared<SharedCounter>(std::move(file));
}

IpcHandle SharedCounter::handle() const {
  return ipcHandleFor(file_->reference().fd);
}

uint64_t SharedCounter::latestNumber() const {
  return contentsOf(*file_).latest;
}

void SharedCounter::point(uint64_t number, const Card* card) {
  number_ = number;
  signal_ = std::make_shared<Signal>();
  signal_->file = file_;
  signal_->sharedState = &contentsOf(*file_).slots[number % remembered].state;
  signal_->signalledOn = card;
}

std::shared_ptr<Signal> SharedCounter::latest(const Core& core) {
  if (const uint64_t number = latestNumber(); number != number_) {
    const uint32_t card = contentsOf(*file_).slots[number % remembered].card;
    point(number, card < core.cards.size() ? &core.cards[card] : nullptr);
  }
  return signal_;
}

std::shared_ptr<Signal> SharedCounter::next(const Card& card) {
  Contents& contents = contentsOf(*file_);
  point(++contents.issued, &card);
  signal_->reset();
  contents.slots[number_ % remembered].card = card.index;
  contents.latest = number_;
  return signal_;
}

} // namespace zesim::model
