// Compression on all threads.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace osem {

/// What is looked for: any repeats, or only runs of one byte, which is quicker and suits planes of differences.
enum class Repeats { any, runs };

/// Gives `append`, piece by piece, one raw deflate stream of the parts. Its bytes do not depend on the thread count.
void deflate_parts(const std::vector<std::span<const std::byte>>& parts, Repeats repeats,
                   const std::function<void(std::string_view bytes)>& append);

}  // namespace osem
