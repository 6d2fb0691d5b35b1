#include "io/interfile/data_file.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace osem::interfile {
namespace {

std::string number_type(const Header& header) {
  const std::map<std::string, std::pair<std::string, std::optional<Index>>> formats{{"", {"uint", {}}},
                                                                                    {"unsignedinteger", {"uint", {}}},
                                                                                    {"unsignedint", {"uint", {}}},
                                                                                    {"signedinteger", {"int", {}}},
                                                                                    {"signedint", {"int", {}}},
                                                                                    {"integer", {"int", {}}},
                                                                                    {"int", {"int", {}}},
                                                                                    {"unsignedchar", {"uint", 1}},
                                                                                    {"unsignedshort", {"uint", 2}},
                                                                                    {"signedshort", {"int", 2}},
                                                                                    {"short", {"int", 2}},
                                                                                    {"uint8", {"uint", 1}},
                                                                                    {"uint16", {"uint", 2}},
                                                                                    {"uint32", {"uint", 4}},
                                                                                    {"int8", {"int", 1}},
                                                                                    {"int16", {"int", 2}},
                                                                                    {"int32", {"int", 4}},
                                                                                    {"float", {"float", 4}},
                                                                                    {"shortfloat", {"float", 4}},
                                                                                    {"single", {"float", 4}},
                                                                                    {"float32", {"float", 4}},
                                                                                    {"longfloat", {"float", 8}},
                                                                                    {"double", {"float", 8}},
                                                                                    {"doublefloat", {"float", 8}},
                                                                                    {"float64", {"float", 8}}};
  const auto format = formats.find(header.word({"number format"}));
  if (format == formats.end()) {
    throw InputError("`number format` is '", header.value({"number format"}),
                     "': osem reads signed integer, unsigned integer, float, short float, long float and double");
  }
  const auto& [kind, usual_bytes] = format->second;
  const Index bytes = header.whole({"number of bytes per pixel"}, usual_bytes);
  if (bytes != 4 && bytes != 8 && (kind == "float" || bytes > 2)) {
    throw InputError("`number of bytes per pixel` is ", bytes, ", which no ", kind == "float" ? "float" : "integer",
                     " has");
  }
  return text(kind, 8 * bytes);
}

std::endian byte_order(const Header& header) {
  const std::string order = header.word({"imagedata byte order"});
  if (order != "littleendian" && order != "bigendian" && !order.empty()) {
    throw InputError("`imagedata byte order` is '", order, "': it must be LITTLEENDIAN or BIGENDIAN");
  }
  return order == "littleendian" ? std::endian::little : std::endian::big;
}

std::vector<double> factors(const Header& header, Header::Keys keys) {
  // Outside braces, 0,5 is a half and not a list.
  return header.value(keys).starts_with('{') ? header.numbers(keys) : std::vector{header.number(keys).value_or(1)};
}

/// Writers repeat one factor under several keys, or leave 1 under those that they do not use.
std::vector<double> slopes(const Header& header) {
  // STIR and XMedCon put a factor in `quantification units`, and others the name of a unit.
  const bool is_factor = to_number(replaced(header.value({"quantification units"}), ",", ".")).has_value();
  const auto all_near = [](const std::vector<double>& values, double wanted) {
    constexpr double rounding = 1e-5;
    return std::ranges::all_of(values,
                               [&](double value) { return std::abs(value - wanted) <= rounding * std::abs(wanted); });
  };
  std::vector<double> found{1};
  for (const std::vector<double>& given :
       {factors(header, {"image scaling factor [1]", "image scaling factor"}), factors(header, {"NUD/rescale slope"}),
        is_factor ? factors(header, {"quantification units"}) : std::vector{1.0}}) {
    if (all_near(given, 1)) {
      continue;
    }
    if (found == std::vector{1.0}) {
      found = given;
    } else if (!all_near(found, given[0])) {
      throw InputError("`image scaling factor`, `NUD/rescale slope` and `quantification units` give both ", found[0],
                       " and ", given[0], " as the values' scale: keep the right one");
    }
  }
  return found;
}

}  // namespace

DataFile describe_data(const Header& header) {
  for (const char* key : {"data compression", "data encode"}) {
    if (header.has({key}) && header.word({key}) != "none") {
      throw InputError("`", key, "` is '", header.value({key}), "': export the data again with none");
    }
  }
  if (!header.has({"name of data file"})) {
    throw InputError("has no value for `name of data file`: add it");
  }
  constexpr Index block_bytes = 2048;
  return {.raw = {header.locate(header.value({"name of data file"})), number_type(header), byte_order(header)},
          .offset_bytes = header.whole({"data offset in bytes", "data offset in bytes [1]"},
                                       block_bytes * header.whole({"data starting block"}, 0, 0), 0),
          .slopes = slopes(header),
          .intercept = header.number({"NUD/rescale intercept"}).value_or(0)};
}

DataReader::DataReader(DataFile data, Index size) : data_(std::move(data)), size_(size) {
  if (is_there(data_.raw.path)) {
    about_file(name(), [&] { array_.emplace(data_.raw, data_.offset_bytes, size); });
  }
}

Buffer<float> DataReader::read(const Runs& runs) const {
  const Index parts = std::ssize(data_.slopes);
  if (size_ % parts != 0) {
    throw InputError("`image scaling factor` has ", parts, " values: it needs one, or one for each plane");
  }
  if (!array_) {
    throw InputError(name(), ": cannot be read: ", std::generic_category().message(ENOENT));
  }
  Buffer<float> values(runs.count * runs.run);
  for (Index index = 0; index < runs.count; ++index) {
    Index at = runs.first + index * runs.stride;
    const std::span<float> run = std::span(values).subspan(index * runs.run, runs.run);
    about_file(name(), [&] { array_->read(at, run); });
    if (data_.slopes != std::vector{1.0} || data_.intercept != 0) {
      for (float& value : run) {
        value = static_cast<float>(value * data_.slopes[at++ / (size_ / parts)] + data_.intercept);
      }
    }
  }
  return values;
}

}  // namespace osem::interfile
