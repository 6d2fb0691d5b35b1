// The kinds of data that osem reads from Interfile. docs/interfile.md lists the keys of each.
#pragma once

#include "data/contents.hpp"
#include "io/interfile/header.hpp"

namespace osem::interfile {

struct StoredScan {
  ScanHeader header;
  bool by_view = true;     ///< Each window is [views, slices, bins], and not [slices, views, bins].
  bool mirrored = false;   ///< The bins are stored from the last to the first.
  bool backwards = false;  ///< So are the rows.
};

StoredScan describe_spect(const Header& header);
/// Sinograms as STIR writes them.
StoredScan describe_pet(const Header& header);

ImageShape volume_shape(const Header& header);
Volume load_volume(const Header& header);

/// osem's comment in a file without a position whose slices or rows it reversed, to put the head first for STIR.
inline constexpr const char* backwards_key = ";# stored backwards";

}  // namespace osem::interfile
