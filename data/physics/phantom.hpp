// A known image for demonstrations and tests.
#pragma once

#include "data/image.hpp"

namespace osem {

/// A torso, stretched to fill the shape, with the head's end in slice 0. Soft tissue is about 1, and the hottest
/// organ, the wall of the left ventricle, about 8. The middle slice, or the only one, cuts the heart and the lungs.
/// No mirror or turn maps it onto itself, so it shows up any mistake in orientation.
Image make_phantom(const ImageShape& shape);

}  // namespace osem
