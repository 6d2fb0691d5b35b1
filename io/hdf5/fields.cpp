#include "io/hdf5/fields.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <string_view>

#include "data/support/edit_distance.hpp"
#include "data/support/limits.hpp"
#include "data/support/words.hpp"
#include "io/support/unit_names.hpp"

namespace osem::hdf5 {
namespace {

/// An array is read only by its layout, under the names that are documented.
enum class Form { attribute, per_view, array };

struct Field {
  Owner owner;
  Form form;
  std::string_view name;
  Dimension dimension = Dimension::none;       ///< If it has one, its name ends with the unit.
  std::array<std::string_view, 6> synonyms{};  ///< Other programs' words, without separators or unit.
};

constexpr std::array known_fields{
    Field{Owner::scan, Form::array, "additive", Dimension::none, {"scatter", "randoms", "background"}},
    Field{Owner::scan, Form::array, "slice_normalization", Dimension::none, {"normalization", "norm", "sensitivity"}},
    Field{Owner::scan, Form::per_view, "angles_deg", Dimension::angle, {"theta", "viewangles", "projectionangles"}},
    Field{Owner::scan, Form::per_view, "radius_mm", Dimension::length, {"radii", "detectorradius", "orbitradius"}},
    Field{Owner::scan, Form::per_view, "view_duration_s", Dimension::time, {"frameduration", "timeperview"}},
    Field{Owner::scan, Form::per_view, "view_start_s", Dimension::time},
    Field{Owner::scan, Form::attribute, "bin_size_mm", Dimension::length, {"binwidth", "pixelsize"}},
    Field{Owner::scan, Form::attribute, "slice_size_mm", Dimension::length, {"slicethickness", "slicespacing"}},
    Field{Owner::scan, Form::attribute, "centre_bin", Dimension::none, {"centre", "cor", "centreofrotation"}},
    Field{Owner::scan, Form::attribute, "half_life_s", Dimension::time},
    Field{Owner::scan, Form::attribute, "modality"},
    Field{Owner::scan, Form::attribute, "nuclide", Dimension::none, {"isotope", "radionuclide"}},
    Field{Owner::scan, Form::attribute, "energy_windows"},
    Field{Owner::scan, Form::attribute, "rows_run_to_feet"},
    Field{Owner::image, Form::array, "affine_lps_mm", Dimension::none, {"affine", "affineras", "affinerasmm"}},
    Field{Owner::image, Form::attribute, "voxel_size_mm", Dimension::length, {"pixelsize", "spacing"}},
    Field{Owner::image, Form::attribute, "slice_size_mm", Dimension::length, {"slicethickness", "slicespacing"}},
    Field{Owner::image, Form::attribute, "units"},
    Field{Owner::tables, Form::array, "lsf_axial", Dimension::none, {"axiallsf"}},
    Field{Owner::tables, Form::array, "subsets"},
    Field{Owner::tables, Form::attribute, "voxel_size_mm", Dimension::length},
};

/// Of a path's last part: only letters and digits, in lower case and in one spelling of English.
std::string squeezed(std::string_view name) {
  std::string letters;
  for (const std::string& word : words_of(name.substr(name.rfind('/') + 1))) {
    letters += word;
  }
  return replaced(replaced(letters, "center", "centre"), "isation", "ization");
}

/// A dataset, or an attribute with its value.
struct Member {
  std::string name;
  std::optional<Attribute> value{};
  std::string letters = squeezed(name);

  [[nodiscard]] std::string label() const { return value ? "the attribute " + name : name; }
};

std::string stem_of(const Field& field) {
  return squeezed(field.dimension == Dimension::none ? field.name : field.name.substr(0, field.name.rfind('_')));
}

std::optional<Dataset> main_array(const Reader& file, Owner owner) {
  if (owner != Owner::scan) {
    return file.find({owner == Owner::image ? "/image" : "/U"});
  }
  return file.find({file.has({"/projections"}) ? "/projections" : "/exchange/data"});
}

/// Datasets come first. None if the file holds nothing of the owner's.
std::vector<Member> members_of(const Reader& file, Owner owner, const Attributes& of_root) {
  const std::optional<Dataset> array = main_array(file, owner);
  if (!array) {
    return {};
  }
  std::vector<Member> members;
  for (const std::string& path : file.paths()) {
    members.push_back({path});
  }
  for (const auto& [name, value] : merged(of_root, array->attributes())) {
    members.push_back({name, value});
  }
  return members;
}

/// What turns the member's values into the field's, if it certainly is that field.
std::optional<double> scale_of(const Reader& file, const Member& member, const Field& field, const std::string& stem) {
  const std::string& name = member.letters;
  if (!name.starts_with(stem) || field.dimension == Dimension::none) {
    return name == stem ? std::optional(1.0) : std::nullopt;
  }
  const std::string unit = name.substr(stem.size());
  // A lone m may as well be a slip for mm.
  const std::optional<double> named = unit == "m" ? std::nullopt : unit_size(unit, field.dimension);
  if (member.value || (!named && !unit.empty()) || !file.is_dataset(member.name)) {
    return member.value ? named : std::nullopt;
  }
  const Attributes own = file.require({member.name.c_str()}).attributes();
  const std::string stated_name = find_text(own, own.contains("units") ? "units" : "unit");
  const std::optional<double> stated = unit_size(squeezed(stated_name), field.dimension);
  if (named && stated && named != stated) {
    throw InputError(member.name, " has the units '", stated_name, "', and its name says ", unit, ": mend one of them");
  }
  return named ? named : stated;
}

struct Match {
  Member member;
  double scale = 1;
};

std::optional<Match> find_field(const Reader& file, const std::vector<Member>& members, const Field& field) {
  const std::string right_name = text(field.form == Form::attribute ? "" : "/", field.name);
  const std::string stem = stem_of(field);
  std::optional<Match> match;
  for (const Member& member : members) {
    const std::optional<double> scale = scale_of(file, member, field, stem);
    if (scale && (member.value || file.is_dataset(member.name)) && (!match || member.name == right_name)) {
      match = Match{member, *scale};
    }
  }
  return match;
}

/// Those of one number, of a list or of a number that was saved as text. None for anything else.
std::vector<double> numbers_of(const Attribute& value) {
  if (const auto* whole = std::get_if<Index>(&value)) {
    return {static_cast<double>(*whole)};
  }
  const auto* words = std::get_if<std::string>(&value);
  if (words == nullptr) {
    return {std::get<double>(value)};
  }
  const bool is_list = words->starts_with('[') && words->ends_with(']');
  std::istringstream stream((is_list ? replaced(words->substr(1, words->size() - 2), ",", " ") : *words) + " ");
  stream.imbue(std::locale::classic());
  std::vector<double> numbers;
  for (double number = 0; stream >> number;) {
    numbers.push_back(number);
  }
  return stream.eof() ? numbers : std::vector<double>{};
}

/// The name is the word, with or without one of the field's units after it, but for so many slips.
bool resembles(std::string_view name, std::string_view word, const Field& field, std::size_t slips) {
  constexpr std::size_t longest_name = 40;
  for (std::size_t end = 1; end <= name.size() && name.size() <= longest_name; ++end) {
    if ((end == name.size() || unit_size(name.substr(end), field.dimension)) &&
        count_edits(name.substr(0, end), word) <= slips) {
      return true;
    }
  }
  return false;
}

bool is_misspelling(const std::string& name, const Field& field) {
  constexpr std::size_t long_word = 10;
  const auto is_near = [&](const std::string& word) {
    return resembles(name, word, field, word.size() < long_word ? 1 : 2);
  };
  const std::string stem = stem_of(field);
  return is_near(stem) || is_near(squeezed(field.name)) || (field.form == Form::array && name.starts_with(stem));
}

bool is_present(const Reader& file, const std::vector<Member>& members, const Field& field) {
  if (field.form == Form::array) {
    const std::string path = text("/", field.name);
    return file.has({path.c_str(), replaced(path, "ization", "isation").c_str()}) ||
           (field.name == "subsets" && file.has({"/Table_OS"}));
  }
  return find_field(file, members, field) || (field.name == "angles_deg" && file.has({"/exchange/theta"})) ||
         (field.owner == Owner::image && field.dimension == Dimension::length && file.has({"/affine_lps_mm"}));
}

std::optional<Finding> likeness(const Reader& file, const Member& member, const Field& field) {
  const std::string& name = member.letters;
  const bool is_slip = is_misspelling(name, field);
  const bool is_synonym = std::ranges::any_of(field.synonyms, [&](std::string_view word) {
    return resembles(name, word, field, 0) && !(word == "normalization" && file.has({"/U"}));
  });
  // Outputs record settings, such as `subsets` and `scatter`, as attributes.
  if ((!is_slip && !is_synonym) || (member.value ? field.form == Form::array : !file.is_dataset(member.name))) {
    return std::nullopt;
  }
  const std::string right_name = text(field.form == Form::attribute ? "" : "/", field.name);
  const std::string words = text(member.label(), " is not a name that osem reads, and ", right_name, " is missing: ");
  const char* unit = field.dimension == Dimension::none ? "" : ", with its values in that unit";
  return is_slip ? refusal(Check::dataset_names, words, "rename it to that", unit)
                 : doubt(Check::dataset_names, words, "if it means the same, rename it to that", unit);
}

}  // namespace

Attributes attributes_with_fields(const Reader& file) {
  const Attributes& of_root = file.root_attributes();
  Attributes attributes = of_root;
  for (const Owner owner : {Owner::scan, Owner::image, Owner::tables}) {
    const std::vector<Member> members = members_of(file, owner, of_root);
    for (const Field& field : known_fields) {
      const auto match =
          field.owner == owner && field.form == Form::attribute ? find_field(file, members, field) : std::nullopt;
      if (match) {
        const Member& member = match->member;
        const Attribute value = member.value ? *member.value : file.require({member.name.c_str()}).value();
        const std::vector<double> numbers = numbers_of(value);
        const bool is_ready = numbers.size() != 1 || (match->scale == 1 && !std::holds_alternative<std::string>(value));
        attributes[std::string(field.name)] = is_ready ? value : Attribute(numbers.front() * match->scale);
      }
    }
  }
  return attributes;
}

std::optional<ViewValues> find_view_values(const Reader& file, const std::string& name) {
  const std::optional<Match> match = find_field(file, members_of(file, Owner::scan, file.root_attributes()),
                                                *std::ranges::find(known_fields, name, &Field::name));
  if (!match) {
    return std::nullopt;
  }
  const Member& member = match->member;
  ViewValues found{member.label(), {}, {}};
  if (member.value) {
    found.values = numbers_of(*member.value);
    found.shape = {std::ssize(found.values)};
  } else {
    const Dataset dataset = file.require({member.name.c_str()});
    const Buffer<double> values = dataset.size() <= limits::views ? dataset.read_doubles() : Buffer<double>{};
    found.values.assign(values.begin(), values.end());
    found.shape = dataset.shape();
  }
  std::ranges::for_each(found.values, [&](double& value) { value *= match->scale; });
  return found;
}

std::vector<Finding> check_names(const Reader& file, Owner owner) {
  const std::vector<Member> members = members_of(file, owner, file.root_attributes());
  std::vector<Finding> findings;
  for (const Field& field : known_fields) {
    if (field.owner != owner || is_present(file, members, field)) {
      continue;
    }
    for (const Member& member : members) {
      if (const std::optional<Finding> finding = likeness(file, member, field)) {
        findings.push_back(*finding);
      }
    }
  }
  return findings;
}

}  // namespace osem::hdf5
