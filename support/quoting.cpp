#include "support/quoting.h"

#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim {
namespace {

constexpr size_t longestQuote = 200;

bool continuesCharacter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

} // namespace

std::string printable(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if ((byte < 0x20 && byte != '\n') || byte == 0x7f) {
      out += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) { // a C1 control in UTF-8
      out += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string quote(std::string_view text) {
  size_t length = std::min(text.size(), longestQuote);
  while (length > 0 && length < text.size() && continuesCharacter(text[length]))
    --length;
  std::string out = "'";
  for (const char c : printable(text.substr(0, length)))
    out += c == '\n' ? "\\n" : std::string(1, c);
  return out + (length < text.size() ? "...'" : "'");
}

std::string shellLiteral(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_-+=:,./@%";
  if (!text.empty() && lowerCase(text).find_first_not_of(plain) == std::string::npos)
    return std::string(text);
  std::string word = "'";
  for (const char c : text)
    word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string shellWord(std::string_view text) {
  if (printable(text) == text && text.find('\n') == std::string_view::npos)
    return shellLiteral(text);
  std::string word = "$'";
  for (const char c : text)
    word += c >= ' ' && c <= '~' && c != '\'' && c != '\\' ? std::string(1, c)
                                                           : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  return word + "'";
}

std::string shellCommand(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words)
    line += (line.empty() ? "" : " ") + shellWord(word);
  return line;
}

std::string dotString(std::string_view text) {
  std::string out = "\"";
  for (const char c : printable(text))
    out += c == '"' ? "\\\"" : c == '\\' ? "\\\\" : c == '\n' ? "\\n" : c == '&' ? "&amp;" : std::string(1, c);
  return out + "\"";
}

} // namespace zesim
