#include "mockdriver/topology/words.h"

#include "mockdriver/topology/reader.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace zesim::topology {
namespace {

constexpr size_t longestCompared = 200;
constexpr size_t mostNamesListed = 20;

bool isSeparator(char c) {
  return c == '-' || c == '_' || c == ' ' || c == '\t';
}

/// Insertions, deletions, replacements and swaps of neighbours that turn one word into the other.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::string_view nearest(std::string_view word, const Names& names) {
  const std::string wanted = canonical(word.substr(0, longestCompared));
  const auto rank = [&](std::string_view name) {
    const std::string candidate = canonical(name);
    const size_t distance = editDistance(wanted, candidate);
    // "a770" is nearer to "arc-a770" than its four missing letters suggest.
    const bool part = wanted.size() >= 3 && candidate.find(wanted) != std::string::npos;
    return std::pair{part ? std::min<size_t>(distance, 1) : distance, distance};
  };
  return *std::ranges::min_element(names, {}, rank);
}

} // namespace

std::string canonical(std::string_view word) {
  std::string form = lowerCase(trim(word));
  if (form.size() > 2) // the ends stay: "-1" is not "1"
    form.erase(std::remove_if(form.begin() + 1, form.end() - 1, isSeparator), form.end() - 1);
  return form;
}

std::optional<size_t> findWord(std::string_view word, const Names& names) {
  if (const auto exact = std::ranges::find(names, word); exact != names.end())
    return static_cast<size_t>(exact - names.begin());
  const std::string wanted = canonical(word);
  for (size_t i = 0; i < names.size(); ++i)
    if (names[i].size() >= wanted.size() && canonical(names[i]) == wanted)
      return i;
  return std::nullopt;
}

std::string unknownName(std::string_view what, std::string_view word, const Names& names) {
  std::string message = fmt::format("unknown {} {}", what, quote(word));
  if (names.empty())
    return message;
  message += fmt::format("; did you mean {}?", quote(nearest(word, names)));
  if (names.size() > 1 && names.size() <= mostNamesListed) {
    for (size_t i = 0; i < names.size(); ++i)
      message += (i == 0 ? " (one of: " : ", ") + printable(names[i]);
    message += ")";
  }
  return message;
}

size_t chooseWord(std::string_view what, std::string_view word, const Names& names) {
  if (const auto index = findWord(word, names))
    return *index;
  throw InputError(unknownName(what, word, names));
}

} // namespace zesim::topology
