#include "io/hdf5/object_header.hpp"

#include <climits>
#include <string_view>
#include <vector>

#include "data/support/limits.hpp"
#include "data/support/words.hpp"
#include "io/hdf5/read_attributes.hpp"
#include "io/raw/raw.hpp"
#include "io/support/descriptor.hpp"

namespace osem::hdf5 {
namespace {

constexpr std::size_t address_bytes = 8;

void require_sound(bool is_sound) {
  if (!is_sound) {
    throw InputError("its attributes cannot be read: ", newer_format_remedy);
  }
}

/// Each removes what it returns from the front of `rest`.
std::string_view take_bytes(std::string_view& rest, std::size_t bytes) {
  require_sound(bytes <= rest.size());
  return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
}

std::size_t take_number(std::string_view& rest, std::size_t bytes) {
  const std::string_view digits = take_bytes(rest, bytes);
  std::size_t number = 0;
  for (std::size_t index = bytes; index-- > 0;) {
    number = (number << CHAR_BIT) | static_cast<unsigned char>(digits[index]);
  }
  return number;
}

std::string bytes_at(hid_t object, std::size_t address, std::size_t size) {
  const Handle creation(H5Fget_create_plist(*Handle(H5Iget_file_id(object))));
  hsize_t base = 0;
  std::size_t offsets = 0;
  std::size_t lengths = 0;
  H5Pget_userblock(*creation, &base);
  H5Pget_sizes(*creation, &offsets, &lengths);
  require_sound(offsets == address_bytes && lengths == address_bytes && size <= std::size_t{limits::text_bytes});
  std::string bytes(size, '\0');
  require_sound(
      read_at(descriptor_of(object), static_cast<Index>(base + address), std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

/// Text of variable length is a numbered item of a collection in the global heap.
std::string text_in_heap(hid_t object, std::string_view reference) {
  const std::size_t length = take_number(reference, 4);
  const std::size_t address = take_number(reference, address_bytes);
  const std::size_t wanted = take_number(reference, 4);
  if (length == 0) {
    return {};
  }
  const std::string size_field = bytes_at(object, address + 8, address_bytes);
  std::string_view rest = size_field;
  const std::string collection = bytes_at(object, address, take_number(rest, address_bytes));
  rest = collection;
  take_bytes(rest, 8 + address_bytes);
  while (true) {
    const std::size_t number = take_number(rest, 2);
    take_bytes(rest, 6);
    const std::string_view item = take_bytes(rest, take_number(rest, address_bytes));
    if (number == wanted) {
      return std::string(item);
    }
    take_bytes(rest, (8 - item.size() % 8) % 8);
  }
}

Attribute decode_attribute(hid_t object, std::string_view type, std::string_view space, std::string_view data) {
  take_bytes(space, 1);
  Extents shape(take_number(space, 1));
  take_bytes(space, 2);
  for (Index& extent : shape) {
    extent = static_cast<Index>(take_number(space, address_bytes));
  }
  if (std::string_view start = type; (take_number(start, 1) & 15U) == H5T_ENUM) {
    take_bytes(type, 8);  // Its integer type follows.
  }
  const std::size_t kind = take_number(type, 1) & 15U;
  const std::size_t bits = take_number(type, 3);
  const std::size_t size = take_number(type, 4);
  if ((kind == H5T_INTEGER || kind == H5T_FLOAT) && std::has_single_bit(size) && size <= sizeof(double)) {
    const char* family = kind == H5T_FLOAT ? "float" : (bits & 8U) != 0 ? "int" : "uint";
    return attribute_of(
        decode_doubles(text(family, size * CHAR_BIT), (bits & 1U) != 0 ? std::endian::big : std::endian::little, data),
        shape, kind == H5T_INTEGER);
  }
  if (data.size() == size && kind == H5T_STRING) {
    return unpadded(data);
  }
  const bool is_text = data.size() == size && kind == H5T_VLEN && (bits & 15U) == 1;
  return is_text ? text_in_heap(object, data) : unknown_value;
}

void add_attribute(hid_t object, std::string_view message, Attributes& attributes) {
  require_sound(take_number(message, 1) == 3);
  const bool is_shared = take_number(message, 1) != 0;  // Its type or shape is described elsewhere.
  const std::size_t name_size = take_number(message, 2);
  const std::size_t type_size = take_number(message, 2);
  const std::size_t space_size = take_number(message, 2);
  take_bytes(message, 1);
  const std::string name = lower_case(unpadded(take_bytes(message, name_size)));
  const std::string_view type = take_bytes(message, type_size);
  const std::string_view space = take_bytes(message, space_size);
  attributes.emplace(name, is_shared ? unknown_value : decode_attribute(object, type, space, message));
}

/// The messages in the header's first block, and how many bytes come before the body of each.
std::pair<std::string, std::size_t> first_messages(hid_t object) {
  constexpr std::size_t longest_prefix = 34;
  const std::size_t address = address_of(object);
  const std::string prefix = bytes_at(object, address, longest_prefix);
  std::string_view rest = prefix;
  require_sound(take_bytes(rest, 5) == "OHDR\x02");
  const std::size_t flags = take_number(rest, 1);
  take_bytes(rest, ((flags & 32U) != 0 ? 16 : 0) + ((flags & 16U) != 0 ? 4 : 0));  // Times, and limits on attributes.
  const std::size_t size = take_number(rest, std::size_t{1} << (flags & 3U));
  return {bytes_at(object, address + longest_prefix - rest.size(), size), (flags & 4U) != 0 ? 6 : 4};
}

}  // namespace

Attributes attributes_in_header(hid_t object) {
  constexpr std::size_t attribute_message = 0x0C;
  constexpr std::size_t continuation_message = 0x10;
  constexpr std::size_t most_blocks = 1024;
  const auto [first, lead_bytes] = first_messages(object);
  std::vector<std::string> blocks{first};
  Attributes attributes;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    require_sound(index < most_blocks);
    const std::string block = std::move(blocks[index]);
    for (std::string_view rest = block; rest.size() >= lead_bytes;) {
      const std::size_t kind = take_number(rest, 1);
      const std::size_t size = take_number(rest, 2);
      take_bytes(rest, lead_bytes - 3);
      std::string_view message = take_bytes(rest, size);
      if (kind == attribute_message) {
        add_attribute(object, message, attributes);
      } else if (kind == continuation_message) {
        const std::size_t address = take_number(message, address_bytes);
        // Between a signature and a checksum.
        blocks.push_back(bytes_at(object, address + 4, take_number(message, address_bytes) - 8));
      }
    }
  }
  return attributes;
}

}  // namespace osem::hdf5
