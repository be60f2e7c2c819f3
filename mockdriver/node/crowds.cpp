// The ledger's record of where processes work, and of which ones chose the same place.

#include "mockdriver/node/book.h"

#include <algorithm>

namespace zesim::node {

void Ledger::countWork(Place place) {
  CardState& card = cards_[place.card];
  if (own_[place.card].hasFault)
    ++card.workDone;
  if (home_ == place || !book_->file())
    return;
  for (uint32_t tile = 0; tile < maxTiles; ++tile)
    if (place.has(tile) && !card.tiles[tile].worked)
      card.tiles[tile].worked = true;
  if (home_)
    roam();
  else if (!roams_)
    settleAt(place);
}

void Ledger::settleAt(Place place) {
  home_ = place;
  Book::Row& own = book_->row(row_);
  own.home = place;
  for (uint32_t row = 0; row < book_->rowCount(); ++row) {
    const Book::Row& other = book_->row(row);
    if (row == row_ || other.home.load() != place || !book_->lives(other.id))
      continue;
    for (Book::Meeting& meeting : book_->meetings())
      if (Place free; meeting.place.compare_exchange_strong(free, place)) {
        meeting.names[0].write(other.name.read());
        meeting.names[1].write(own.name.read());
        break;
      }
    return;
  }
}

void Ledger::roam() {
  home_.reset();
  roams_ = true;
  Book::Row& own = book_->row(row_);
  own.home = Place();
  for (Book::Meeting& meeting : book_->meetings())
    if (meeting.names[0].pid == own.name.pid || meeting.names[1].pid == own.name.pid) {
      meeting.names[0].pid = meeting.names[1].pid = 0;
      meeting.place = Place();
    }
}

std::vector<Ledger::Crowd> Ledger::crowds() const {
  std::vector<Crowd> crowds;
  for (const Book::Meeting& meeting : book_->meetings()) {
    if (meeting.names[0].pid == 0 || meeting.names[1].pid == 0)
      continue;
    auto crowd = std::ranges::find(crowds, meeting.place.load(), &Crowd::place);
    if (crowd == crowds.end())
      crowd = crowds.insert(crowd, {meeting.place});
    crowd->tenants.insert({meeting.names[0].read(), meeting.names[1].read()});
  }
  return crowds;
}

} // namespace zesim::node
