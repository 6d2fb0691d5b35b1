#include "io/raw/raw.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string_view>

#include "data/support/memory_size.hpp"
#include "data/support/stored_values.hpp"

namespace osem {
namespace {

template <class Stored>
double decode(const char* bytes) {
  Stored value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

/// IEEE 754's half precision: a sign, 5 bits of exponent and 10 of fraction.
double decode_half(const char* bytes) {
  const auto bits = static_cast<unsigned>(decode<std::uint16_t>(bytes));
  const int exponent = static_cast<int>((bits >> 10U) & 31U);
  const double fraction = bits & 1023U;
  const double special = fraction == 0 ? INFINITY : NAN;
  const double size =
      exponent == 31 ? special : std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return (bits >> 15U) != 0 ? -size : size;
}

struct RawType {
  std::string_view name;
  Index bytes;
  double (*decode)(const char*);
};

template <class Stored>
constexpr RawType raw_type(std::string_view name) {
  return {name, sizeof(Stored), decode<Stored>};
}

constexpr std::array raw_types{
    raw_type<std::int8_t>("int8"),     raw_type<std::uint8_t>("uint8"),   raw_type<std::int16_t>("int16"),
    raw_type<std::uint16_t>("uint16"), raw_type<std::int32_t>("int32"),   raw_type<std::uint32_t>("uint32"),
    raw_type<std::int64_t>("int64"),   raw_type<std::uint64_t>("uint64"), raw_type<float>("float32"),
    raw_type<double>("float64"),       RawType{"float16", 2, decode_half}};

const RawType& type_of(const std::string& name) {
  for (const RawType& type : raw_types) {
    if (type.name == name) {
      return type;
    }
  }
  throw InputError("cannot be read as '", name, "': the types are int8 to int64, uint8 to uint64, float16 to float64");
}

Index count_values(const RawFile& file) {
  const Index bytes = InputFile(file.path).size();
  if (bytes % type_of(file.type).bytes != 0) {
    throw InputError("has ", bytes, " bytes, which is not a whole number of ", file.type, " values: check its type");
  }
  return bytes / type_of(file.type).bytes;
}

template <class T>
void decode_as(const RawType& type, std::endian byte_order, const char* bytes, std::span<T> values) {
  std::array<char, sizeof(double)> swapped{};
  for (T& value : values) {
    if (byte_order != std::endian::native) {
      std::reverse_copy(bytes, bytes + type.bytes, swapped.begin());
    }
    value = static_cast<T>(type.decode(byte_order == std::endian::native ? bytes : swapped.data()));
    bytes += type.bytes;
  }
}

template <class T>
Buffer<T> read_as(const RawFile& file) {
  const Index count = count_values(file);
  check_fits_memory("its values", count * Index{sizeof(T)});
  Buffer<T> values(count);
  RawArray(file, 0, count).read<T>(0, values);
  return values;
}

}  // namespace

Index raw_size(const RawFile& file) {
  return about_file(file.path, [&] { return count_values(file); });
}

Buffer<float> read_raw_values(const RawFile& file) {
  return about_file(file.path, [&] { return read_as<float>(file); });
}

Buffer<std::int32_t> read_raw_indices(const RawFile& file) {
  return about_file(file.path, [&] {
    const Buffer<double> values = read_as<double>(file);
    return to_indices("value", values, {static_cast<Index>(values.size())});
  });
}

Index value_bytes(const std::string& type) { return type_of(type).bytes; }

void decode_values(const std::string& type, std::endian byte_order, const char* bytes, std::span<float> values) {
  decode_as(type_of(type), byte_order, bytes, values);
}

std::vector<double> decode_doubles(const std::string& type, std::endian byte_order, std::string_view bytes) {
  std::vector<double> values(std::ssize(bytes) / value_bytes(type));
  decode_as(type_of(type), byte_order, bytes.data(), std::span(values));
  return values;
}

RawArray::RawArray(RawFile file, Index offset_bytes, Index size)
    : file_(std::move(file)), offset_bytes_(offset_bytes), opened_(file_.path) {
  if (const Index bytes = opened_.size(); (bytes - offset_bytes) / value_bytes(file_.type) < size) {
    throw InputError("is cut short: it has ", bytes, " bytes, but the header gives ", size, " ", file_.type,
                     " values from byte ", offset_bytes, "; copy or export it again");
  }
}

template <class T>
void RawArray::read(Index first, std::span<T> values) const {
  constexpr Index block_values = Index{1} << 14;
  const RawType& type = type_of(file_.type);
  for (Index begin = 0; begin < std::ssize(values); begin += block_values) {
    const Index count = std::min(block_values, std::ssize(values) - begin);
    const std::string block = opened_.read(offset_bytes_ + (first + begin) * type.bytes, count * type.bytes);
    if (std::ssize(block) != count * type.bytes) {
      throw InputError("could not be read to its end: check the disk, and that nothing is changing it");
    }
    decode_as(type, file_.byte_order, block.data(), values.subspan(begin, count));
  }
}

template void RawArray::read(Index, std::span<float>) const;

}  // namespace osem
