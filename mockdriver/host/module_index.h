#pragma once

#include <elfutils/libdwfl.h>

#include <string>
#include <unordered_map>
#include <vector>

namespace zesim::host {

/// A function, and the place in it that an address stands for. Either may be unknown.
struct SourcePlace {
  std::string function, file;
  uint64_t line = 0;
};

/// The symbols and debug information of a program or library, sorted by address. libdw's own searches go through all
/// of them for each address.
class ModuleIndex {
public:
  /// `module` must outlive it.
  explicit ModuleIndex(Dwfl_Module* module);

  /// A place for each inlined call, innermost first, and one for the function around them.
  std::vector<SourcePlace> placesAt(Dwarf_Addr address);

private:
  template <class Value>
  struct Span {
    Dwarf_Addr begin, end;
    Value value;
    size_t order = 0; ///< before sorting
  };
  using Entries = std::vector<Span<Dwarf_Die>>;

  static void addRanges(Entries& entries, Dwarf_Die& entry);
  static void addFunctions(Entries& functions, Dwarf_Die& scope);
  Dwarf_Die* functionAt(Dwarf_Die& unit, Dwarf_Addr address);

  Dwarf_Addr bias_ = 0; ///< from addresses in the debug information to those in the process
  std::vector<Span<const char*>> symbols_;
  Entries units_;
  std::unordered_map<Dwarf_Off, Entries> functions_; ///< by unit, read when first needed
};

} // namespace zesim::host
