#include "io/dicom/file.hpp"

#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcfcache.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <dcmtk/ofstd/ofuuid.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <map>
#include <random>
#include <system_error>

#include "data/support/limits.hpp"

namespace osem::dicom {
namespace {

constexpr const char* decompress_remedy = "export it uncompressed, or decompress it with `gdcmconv -w IN OUT`";

/// DCMTK's settings are global. This runs at the first use, so that other formats do not wait for the dictionary.
void prepare_dcmtk() {
  [[maybe_unused]] static const bool prepared = [] {
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    dcmEnableUnknownVRConversion.set(true);
    dcmIgnoreFileMetaInformationGroupLength.set(true);
    DcmRLEDecoderRegistration::registerCodecs();
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
    if (DcmTag(DCM_Rows).getEVR() != EVR_US) {
      throw std::runtime_error("DCMTK cannot find its dictionary: set DCMDICTPATH to the path of dicom.dic");
    }
    return true;
  }();
}

DcmPixelData* find_pixels(DcmDataset& dataset) {
  DcmElement* element = nullptr;
  dataset.findAndGetElement(DCM_PixelData, element);
  return dynamic_cast<DcmPixelData*>(element);
}

/// How many pieces the compressed frames are in; nothing if they are not compressed.
std::optional<Index> count_fragments(DcmPixelData& pixels) {
  E_TransferSyntax syntax{};
  const DcmRepresentationParameter* parameter = nullptr;
  pixels.getCurrentRepresentationKey(syntax, parameter);
  DcmPixelSequence* sequence = nullptr;
  if (pixels.getEncapsulatedRepresentation(syntax, parameter, sequence).bad()) {
    return std::nullopt;
  }
  return static_cast<Index>(sequence->card()) - 1;  // The first item is a table of offsets.
}

Index read_size(const Item& root, Tag tag, Index limit, std::optional<double> fallback = {}) {
  const std::optional<double> size = root.number(tag) ? root.number(tag) : fallback;
  if (!size || *size < 1 || *size > static_cast<double>(limit)) {
    throw InputError(text(tag), " is '", root.text(tag), "' but must be from 1 to ", limit, ": export the file again");
  }
  return static_cast<Index>(*size);
}

/// Where a value is within its word.
struct BitLayout {
  Index allocated;
  Index stored;
  Index high;
  bool is_signed;
};

BitLayout read_layout(const Item& root) {
  const Index allocated = read_size(root, DCM_BitsAllocated, 64);
  if (allocated != 8 && allocated != 16 && allocated != 32) {
    throw InputError(text(Tag(DCM_BitsAllocated)), " is ", allocated, ": osem reads 8, 16 or 32 bits");
  }
  const Index stored = read_size(root, DCM_BitsStored, allocated, allocated);
  const Index high = read_size(root, DCM_HighBit, allocated - 1, stored - 1);
  return {allocated, stored, std::max(high, stored - 1), root.number(DCM_PixelRepresentation) == 1};
}

/// Each value is shifted to the top of a word and back, which drops the unused bits and spreads the sign.
template <class Word>
void unpack(const std::byte* bytes, const BitLayout& bits, std::span<float> values) {
  const auto up = static_cast<int>(31 - bits.high);
  const auto down = static_cast<int>(32 - bits.stored);
  const bool is_signed = bits.is_signed;
  for (std::size_t index = 0; index < values.size(); ++index) {
    Word word = 0;
    std::memcpy(&word, bytes + index * sizeof word, sizeof word);
    const std::uint32_t top = std::uint32_t{word} << up;
    values[index] =
        is_signed ? static_cast<float>(static_cast<std::int32_t>(top) >> down) : static_cast<float>(top >> down);
  }
}

}  // namespace

struct File::Parsed : DcmFileFormat {
  DcmFileCache open_file;
  std::map<Index, Buffer<std::byte>> decoded;  ///< Frames that the file holds compressed.
  Index kept_bytes = 0;
};

File::File() {
  prepare_dcmtk();
  file_ = std::make_unique<Parsed>();
}

File::File(const FilePath& path, Index kept_bytes) : File() {
  file_->kept_bytes = kept_bytes;
  // To DCMTK, the name "-" means standard input.
  const OFCondition status = file_->loadFile(absolute(path).c_str(), EXS_Unknown, EGL_noChange,
                                             std::max(DCM_MaxReadLength, static_cast<Uint32>(kept_bytes)));
  if (status.bad()) {
    throw InputError("is DICOM, but damaged or cut short (", status.text(), "): copy or export it again");
  }
}

File::File(File&&) noexcept = default;
File& File::operator=(File&&) noexcept = default;
File::~File() = default;

Item File::root() const { return Item(file_->getDataset()); }

std::string File::transfer_syntax() const { return DcmXfer(file_->getDataset()->getOriginalXfer()).getXferName(); }

bool File::is_lossy() const {
  const E_TransferSyntax syntax = file_->getDataset()->getOriginalXfer();
  return syntax == EXS_JPEGProcess1 || syntax == EXS_JPEGProcess2_4 || syntax == EXS_JPEGLSLossy ||
         root().text(DCM_LossyImageCompression) == "01";
}

ImageShape File::shape() const {
  DcmPixelData* pixels = find_pixels(*file_->getDataset());
  if (pixels == nullptr) {
    throw InputError("has no ", Tag(DCM_PixelData), ", so it is not an image or is cut short: copy or export it again");
  }
  if (root().number(DCM_SamplesPerPixel).value_or(1) != 1) {
    throw InputError("is a colour picture, such as a screen capture: export the original data");
  }
  const ImageShape shape{read_size(root(), DCM_NumberOfFrames, limits::slices, 1),
                         read_size(root(), DCM_Rows, limits::bins), read_size(root(), DCM_Columns, limits::bins)};
  check_shape(shape);
  const Index frame_bytes = shape.ny * shape.nx * read_layout(root()).allocated / 8;
  const std::optional<Index> fragments = count_fragments(*pixels);
  const E_TransferSyntax syntax = file_->getDataset()->getOriginalXfer();
  if (fragments && !DcmCodecList::canChangeCoding(syntax, EXS_LittleEndianExplicit)) {
    throw InputError("is compressed as ", transfer_syntax(), ", which osem cannot decode: ", decompress_remedy);
  }
  const Index bytes = fragments ? 0 : pixels->getLength();
  // More than a byte of padding would mean that the sizes are wrong, and the rows out of step.
  if (fragments ? *fragments < shape.slices : bytes / 2 != divide_up(shape.slices * frame_bytes, 2)) {
    throw InputError(text(Tag(DCM_PixelData)), " has ", fragments.value_or(bytes), fragments ? " fragments" : " bytes",
                     ", which does not fit ", shape.slices, " frames of ", shape.ny, " x ", shape.nx, " ", value_type(),
                     ": copy or export the file again");
  }
  if (shape.slices * frame_bytes > std::numeric_limits<Uint32>::max()) {
    throw InputError("claims ", shape.slices, " frames of ", shape.ny, " x ", shape.nx,
                     ", more than 4 GB of values: export it in several files");
  }
  return shape;
}

std::string File::value_type() const {
  const BitLayout bits = read_layout(root());
  return text(bits.is_signed ? "int" : "uint", bits.allocated);
}

void File::read_frame(Index frame, std::span<float> values) const {
  DcmDataset& dataset = *file_->getDataset();
  DcmPixelData& pixels = *find_pixels(dataset);
  const BitLayout bits = read_layout(root());
  Buffer<std::byte> bytes = std::move(file_->decoded[frame]);
  const std::optional<Index> fragments = count_fragments(pixels);
  if (bytes.empty()) {
    // A frame in several fragments cannot always be found without decoding those before it.
    const bool is_scattered =
        fragments && static_cast<double>(*fragments) != root().number(DCM_NumberOfFrames).value_or(1);
    OFCondition status = is_scattered ? dataset.chooseRepresentation(EXS_LittleEndianExplicit, nullptr) : EC_Normal;
    bytes.assign(round_up(std::ssize(values) * bits.allocated / 8, 2), std::byte{});
    if (status.good()) {
      Uint32 first_fragment = 0;
      OFString colour_model;
      // A series has too many files to hold open.
      status = pixels.getUncompressedFrame(&dataset, static_cast<Uint32>(frame), first_fragment, bytes.data(),
                                           static_cast<Uint32>(bytes.size()), colour_model,
                                           file_->kept_bytes > 0 ? &file_->open_file : nullptr);
    }
    if (status.bad()) {
      throw InputError("frame ", frame + 1, " cannot be decoded from ", transfer_syntax(), " (", status.text(),
                       "): ", decompress_remedy);
    }
  }
  if (bits.allocated == 8) {
    unpack<std::uint8_t>(bytes.data(), bits, values);
  } else if (bits.allocated == 16) {
    unpack<std::uint16_t>(bytes.data(), bits, values);
  } else {
    unpack<std::uint32_t>(bytes.data(), bits, values);
  }
  if (fragments && std::ssize(file_->decoded) * std::ssize(bytes) <= file_->kept_bytes) {
    file_->decoded[frame] = std::move(bytes);
  }
}

void File::set_frames(std::span<const std::uint16_t> values) const {
  const OFCondition status = file_->getDataset()->putAndInsertUint16Array(DCM_PixelData, values.data(), values.size());
  if (status.bad()) {
    throw std::runtime_error(text("cannot store the image as DICOM: ", status.text()));
  }
}

void File::save(const FilePath& path) const {
  errno = 0;
  const OFCondition status = file_->saveFile(absolute(path).c_str(), EXS_LittleEndianExplicit, EET_ExplicitLength);
  const int cause = errno != 0 ? errno : EIO;
  // DCMTK does not notice if its last buffer cannot be written, as on a full disk.
  if (status.bad() || DcmFileFormat().loadFile(absolute(path).c_str()).bad()) {
    throw std::system_error(cause, std::generic_category());
  }
}

std::string new_uid() {
  // A random UUID (version 4) tells nothing of the computer that made it.
  OFUUID::BinaryRepresentation uuid{};
  std::random_device random;
  std::ranges::generate(uuid.value, [&] { return static_cast<Uint8>(random()); });
  uuid.value[6] = (uuid.value[6] & 0x0F) | 0x40;
  uuid.value[8] = (uuid.value[8] & 0x3F) | 0x80;
  OFString uid;
  OFUUID(uuid).toString(uid, OFUUID::ER_RepresentationOID);
  return {uid.c_str(), uid.size()};
}

}  // namespace osem::dicom
