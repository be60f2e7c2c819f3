#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/properties.h"
#include "proof/steps/scenario_file.h"

#include <gtest/gtest.h>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include <filesystem>

namespace zesim::topology {
namespace {

using Json = nlohmann::json;
using Pointer = Json::json_pointer;
using Words = std::set<std::string>;

const std::string sources = ZESIM_SOURCE_DIR;

/// As an editor sees the file.
Json toJson(const Value& value) {
  Json json = value.isMap() ? Json::object() : value.isList() ? Json::array() : Json();
  if (value.isMap())
    for (const auto& [key, member] : value.entries())
      json[key.text()] = toJson(member);
  if (value.isList())
    for (const Value& item : value.items())
      json.push_back(toJson(item));
  if (value.isScalar())
    json = Json::accept(value.text()) ? Json::parse(value.text()) : Json(value.text());
  return json;
}

Json loadYaml(const std::string& path) {
  return toJson(Value::parse(readFile(path), path));
}

class Schema : public testing::Test {
protected:
  Schema() { valijson::SchemaParser().populateSchema(valijson::adapters::NlohmannJsonAdapter(schema_), compiled_); }

  bool valid(const Json& document) const {
    return valijson::Validator().validate(compiled_, valijson::adapters::NlohmannJsonAdapter(document), nullptr);
  }

  Json exampleWith(const Pointer& place, const Json& value) const {
    Json document = example_;
    document[place] = value;
    return document;
  }

  std::string readerError(const Pointer& place, const Json& value) const {
    try {
      proof::parseScenario(exampleWith(place, value).dump(), "example");
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }

  /// The names that the reader lists when it meets a wrong one.
  Words offered(const Pointer& place) const {
    const std::string error = readerError(place, "?"), marker = "(one of: ";
    Words words;
    std::istringstream list(error.find(marker) == std::string::npos ? ""
                                                                    : error.substr(error.find(marker) + marker.size()));
    for (std::string word; list >> word;)
      words.insert(word.substr(0, word.size() - 1));
    return words;
  }

  /// The part of the schema that describes the value.
  const Json& resolve(const Json& node, const Json& value) const {
    const Json* part = &node;
    if (node.contains("$ref"))
      part = &schema_.at(Pointer(node["$ref"].get<std::string>().substr(1)));
    if (value.contains("do"))
      for (const Json& step : part->at("oneOf"))
        if (std::ranges::count(step["properties"]["do"]["enum"], value["do"]) == 1)
          part = &step;
    return *part;
  }

  void compareKeys(const Json& properties, const Pointer& place) const {
    Words inSchema, inReader = offered(place / "?");
    for (const auto& property : properties.items())
      inSchema.insert(property.key());
    if (inSchema.contains("model")) { // too many for a message
      inReader = {"name", "model", "count", "driver"};
      for (const PropertyKey& key : propertyKeys())
        inReader.emplace(key.name);
    }
    EXPECT_EQ(inSchema, inReader) << place.to_string();
    EXPECT_FALSE(valid(exampleWith(place / "?", 1))) << place.to_string();
  }

  void compareValues(const Json& node, const Pointer& place) const {
    if (node.contains("enum") && node["enum"][0].is_string() && place.back() != "do") {
      EXPECT_EQ(node["enum"].get<Words>(), offered(place)) << place.to_string();
    }
    if (node.contains("minimum")) {
      const std::string bounds = "from " + node["minimum"].dump() +
                                 (node.contains("maximum") ? " to " + node["maximum"].dump() + "," : " up,");
      EXPECT_NE(readerError(place, -1).find(bounds), std::string::npos) << place.to_string() << " " << bounds;
    }
    const bool boolean = readerError(place, "?").find("expected true or false") != std::string::npos;
    if (!node.contains("enum")) {
      EXPECT_EQ(node.value("type", Json()) == "boolean", boolean) << place.to_string();
    }
  }

  /// Compares the schema with the reader at every map under `place` in the example.
  void compare(const Json& unresolved, const Pointer& place) {
    const Json &value = example_.at(place), &node = resolve(unresolved, value);
    if (value.is_array())
      for (size_t i = 0; i < value.size(); ++i)
        compare(node["items"], place / i);
    if (!node.contains("properties") || !compared_.insert(&node).second)
      return;
    compareKeys(node["properties"], place);
    for (const auto& property : node["properties"].items()) {
      compareValues(resolve(property.value(), {}), place / property.key());
      if (value.contains(property.key()))
        compare(property.value(), place / property.key());
    }
  }

  const Json schema_ = Json::parse(readFile(sources + "/topologies/schema.json"));
  const Json example_ = loadYaml(sources + "/tests/topology/every_key.yaml");
  valijson::Schema compiled_;
  std::set<const Json*> compared_;
};

TEST_F(Schema, HasTheReadersKeysChoicesAndBounds) {
  ASSERT_EQ(readerError(Pointer("/version"), 1), "");
  ASSERT_TRUE(valid(example_));
  compare(schema_, Pointer());

  size_t maps = 0;
  const Json leaves = schema_.flatten();
  for (const auto& leaf : leaves.items())
    maps += leaf.key().ends_with("/additionalProperties") ? 1U : 0U;
  EXPECT_EQ(compared_.size(), maps) << "every_key.yaml lacks a kind of map";

  Words actions;
  for (const Json& step : schema_["properties"]["steps"]["items"]["oneOf"])
    actions.merge(step["properties"]["do"]["enum"].get<Words>());
  EXPECT_EQ(actions, offered(Pointer("/steps/0/do")));
}

TEST_F(Schema, AcceptsEveryShippedFile) {
  size_t files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(sources + "/topologies")) {
    if (entry.path().extension() != ".yaml")
      continue;
    Json document = loadYaml(entry.path());
    if (entry.path().parent_path().filename() == "models") {
      document.erase("from_release"); // only a model has it
      document.update({{"name", "a"}, {"model", entry.path().stem()}});
      document = {{"version", 1}, {"devices", Json::array({document})}};
    }
    EXPECT_TRUE(valid(document)) << entry.path();
    ++files;
  }
  EXPECT_GE(files, modelNames().size() + readyMachineNames().size());
}

TEST_F(Schema, RefusesWhatTheReaderRefuses) {
  for (const auto& [place, value] : {std::pair<const char*, Json>{"/version", 2},
                                     {"/devices/0/memory", "16 GiG"},
                                     {"/links/0/mesh", "b"},
                                     {"/links/0/one_way", true},
                                     {"/links/0/latency", "7 GB/s"},
                                     {"/steps/1/size", "1 MiB"}}) {
    EXPECT_FALSE(valid(exampleWith(Pointer(place), value))) << place;
    EXPECT_NE(readerError(Pointer(place), value), "") << place;
  }
}

} // namespace
} // namespace zesim::topology
