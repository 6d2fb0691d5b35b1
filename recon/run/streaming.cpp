#include "recon/run/streaming.hpp"

#include "recon/model/setting_words.hpp"
#include "recon/run/sharing.hpp"

namespace osem {
namespace {

double share_of(Range piece, const Job& job) {
  return static_cast<double>(piece.size()) / static_cast<double>(job.slices.size());
}

/// The first rank's pieces are the ones that count.
void solve_pieces(Engine& engine, const Ranks& ranks, const Stream& stream, const std::vector<Range>& first_ranks,
                  const std::function<void(Parcel)>& collect, const Advance& advance) {
  std::vector<std::string> words;
  std::ranges::transform(first_ranks, std::back_inserter(words), [](Range piece) { return to_word(piece); });
  words = ranks.broadcast(words);
  const Job& job = stream.job;
  const auto work = [&](Index item) {
    const Range piece = parse_range(words[item]);
    const Range slices{job.slices.begin + piece.begin, job.slices.begin + piece.end};
    Solved solved =
        solve_piece(engine, stream.schedule, job, load_scan(job, stream.time_slot, slices), slices,
                    {.likelihoods = log::shows(log::Level::detail)}, part_of(advance, share_of(piece, job)));
    const Image image = calibrated(job, std::move(solved.image), slices);
    return Parcel{.words{solved.findings.to_line()}, .values{image.values().begin(), image.values().end()}};
  };
  share(ranks, {std::ssize(words), stream.schedule.sizes.lanes, work, collect});
}

}  // namespace

void lead_stream(Engine& engine, const Ranks& ranks, const Stream& stream, const std::vector<StoredPiece>& earlier,
                 const std::function<void(const StoredPiece&, std::span<const float>)>& store, const Advance& advance) {
  const Job& job = stream.job;
  Findings findings;
  std::vector<Range> done;
  Index left = job.slices.size();
  for (const StoredPiece& piece : earlier) {
    findings.add(Findings::from_line(piece.note));
    done.push_back(piece.slices);
    left -= piece.slices.size();
  }
  if (!earlier.empty()) {
    scan.checks.note("resuming: an earlier run finished ", job.slices.size() - left, " of the ", job.slices.size(), " slices");
  }
  const std::vector<Range> pieces = missing_pieces({0, job.slices.size()}, done, stream.schedule.sizes.piece);
  log::detail(pieces.size(), " pieces of up to ", stream.schedule.sizes.piece, " slices, in ",
              memory_text(stream.schedule.sizes.needed_bytes));
  const Advance of_rest = part_of(advance, left > 0 ? 1 / share_of({0, left}, job) : 0);
  const auto collect = [&](const Parcel& parcel) {
    store({pieces[parcel.item], parcel.words.front()}, parcel.values);
    findings.add(Findings::from_line(parcel.words.front()));
    if (parcel.item % ranks.place().ranks != 0) {
      of_rest(share_of(pieces[parcel.item], job));
    }
  };
  solve_pieces(engine, ranks, stream, pieces, collect, of_rest);
  if (!earlier.empty()) {
    findings.log_likelihoods.clear();  // The earlier run may not have computed its part.
  }
  log_findings(job, findings);
}

void follow_stream(Engine& engine, const Ranks& ranks, const Stream& stream) {
  solve_pieces(engine, ranks, stream, {}, {}, [](double /*share*/) {});
}

}  // namespace osem
