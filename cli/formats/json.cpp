#include "cli/formats/json.h"

#include <nlohmann/json.hpp>

namespace zesim::cli {

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string validUtf8(std::string_view bytes) {
  return Json::parse(dump(Json(bytes))).get<std::string>();
}

} // namespace zesim::cli
