#include "mockdriver/host/module_index.h"

#include "mockdriver/host/function_names.h"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>

namespace zesim::host {
namespace {

/// Of spans that begin together, the first stays.
template <class Span>
void sortSpans(std::vector<Span>& spans) {
  for (size_t i = 0; i < spans.size(); ++i)
    spans[i].order = i;
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.begin, span.order); });
  spans.erase(std::ranges::unique(spans, {}, &Span::begin).begin(), spans.end());
}

template <class Span>
auto* valueAt(std::vector<Span>& spans, Dwarf_Addr address) {
  const auto after = std::ranges::upper_bound(spans, address, {}, &Span::begin);
  return after != spans.begin() && address < after[-1].end ? &after[-1].value : nullptr;
}

std::string nameOf(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* linkageName = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return functionNameOf(linkageName ? linkageName : dwarf_diename(&function));
}

uint64_t numberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

/// Collects the inlined calls around an address, innermost first.
void findInlinedCalls(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_haspc(&child, address) != 1)
      continue;
    findInlinedCalls(child, address, calls);
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
      calls.push_back(child);
    return;
  }
}

std::string textOf(const char* string) {
  return string ? string : "";
}

} // namespace

ModuleIndex::ModuleIndex(Dwfl_Module* module) {
  std::vector<Span<const char*>> aliases; // a global name is preferred
  for (int i = 0, count = dwfl_module_getsymtab(module); i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
    if (name && symbol.st_size != 0 && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
      (GELF_ST_BIND(symbol.st_info) == STB_GLOBAL ? symbols_ : aliases)
          .push_back({address, address + symbol.st_size, name});
  }
  symbols_.insert(symbols_.end(), aliases.begin(), aliases.end());
  sortSpans(symbols_);

  // clang writes no index of the units' addresses.
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias_));)
    addRanges(units_, *unit);
  sortSpans(units_);
}

void ModuleIndex::addRanges(Entries& entries, Dwarf_Die& entry) {
  Dwarf_Addr base = 0, begin = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;)
    if (begin < end)
      entries.push_back({begin, end, entry});
}

void ModuleIndex::addFunctions(Entries& functions, Dwarf_Die& scope) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_namespace)
      addFunctions(functions, child);
    else
      addRanges(functions, child);
  }
}

Dwarf_Die* ModuleIndex::functionAt(Dwarf_Die& unit, Dwarf_Addr address) {
  const auto [entry, isNew] = functions_.try_emplace(dwarf_dieoffset(&unit));
  if (isNew) {
    addFunctions(entry->second, unit);
    sortSpans(entry->second);
  }
  return valueAt(entry->second, address);
}

std::vector<SourcePlace> ModuleIndex::placesAt(Dwarf_Addr address) {
  const char* const* symbol = valueAt(symbols_, address);
  SourcePlace place{functionNameOf(symbol ? *symbol : nullptr)};
  address -= bias_;
  Dwarf_Die* unit = valueAt(units_, address);
  Dwarf_Line* line = unit ? dwarf_getsrc_die(unit, address) : nullptr;
  Dwarf_Files* files = nullptr;
  if (!line || dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return {place};

  int number = 0;
  dwarf_lineno(line, &number);
  Dwarf_Attribute attribute;
  const std::filesystem::path compiledIn = textOf(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)));
  place.file = compiledIn / textOf(dwarf_linesrc(line, nullptr, nullptr));
  place.line = static_cast<uint64_t>(number);

  std::vector<Dwarf_Die> calls;
  if (Dwarf_Die* function = functionAt(*unit, address))
    findInlinedCalls(*function, address, calls);
  std::vector<SourcePlace> places;
  for (Dwarf_Die& call : calls) {
    places.push_back({nameOf(call), place.file, place.line});
    place.file = compiledIn / textOf(dwarf_filesrc(files, numberOf(call, DW_AT_call_file), nullptr, nullptr));
    place.line = numberOf(call, DW_AT_call_line);
  }
  places.push_back(place);
  return places;
}

} // namespace zesim::host
