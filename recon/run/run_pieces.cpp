// A run whose independent slices are read, solved and handed over in pieces.

#include "recon/run/run.hpp"
#include "recon/run/sharing.hpp"

namespace osem {
namespace {

double share_of(Range piece, const Job& job) {
  return static_cast<double>(piece.size()) / static_cast<double>(job.slices.size());
}

}  // namespace

bool Run::is_in_pieces() const {
  return schedule_.demand.division == Division::pieces &&
         (ranks_.place().ranks > 1 || schedule_.sizes.piece < schedule_.demand.slices);
}

/// The first rank's pieces are the ones that count.
void Run::share_pieces(Index time_slot, const std::vector<Range>& first_ranks,
                       const std::function<void(Parcel)>& collect, const Advance& advance) const {
  std::vector<std::string> ends;
  for (const Range piece : first_ranks) {
    ends.insert(ends.end(), {text(piece.begin), text(piece.end)});
  }
  ends = ranks_.broadcast(ends);
  const auto work = [&](Index item) {
    const Range slices{job_.slices.begin + std::stoll(ends[2 * item]),
                       job_.slices.begin + std::stoll(ends[2 * item + 1])};
    Solved solved = solve_piece(*engine_, schedule_, job_, job_.load(time_slot, slices), slices,
                                {.likelihoods = options_.likelihoods}, part_of(advance, share_of(slices, job_)));
    const Image image = job_.calibrated(std::move(solved.image), slices);
    return Parcel{.words{solved.findings.to_line()}, .values{image.values().begin(), image.values().end()}};
  };
  share(ranks_, {std::ssize(ends) / 2, schedule_.sizes.workers, work, collect});
}

void Run::solve_pieces(Index time_slot, const std::vector<StoredPiece>& earlier, const Store& store,
                       const Advance& advance) const {
  const Checks& checks = job_.scan().checks;
  const Index slices = job_.slices.size();
  Findings findings;
  std::vector<Range> done;
  Index left = slices;
  for (const StoredPiece& piece : earlier) {
    findings.add(Findings::from_line(piece.note));
    done.push_back(piece.slices);
    left -= piece.slices.size();
  }
  if (!earlier.empty()) {
    checks.note("resuming: an earlier run finished ", slices - left, " of the ", slices, " slices");
  }
  const std::vector<Range> pieces = missing_pieces({0, slices}, done, schedule_.sizes.piece);
  checks.detail(pieces.size(), " pieces of up to ", schedule_.sizes.piece, " slices, in ",
                memory_text(schedule_.sizes.needed_bytes));
  const Advance of_rest = part_of(advance, left > 0 ? 1 / share_of({0, left}, job_) : 0);
  const auto collect = [&](const Parcel& parcel) {
    store({pieces[parcel.item], parcel.words.front()}, parcel.values);
    findings.add(Findings::from_line(parcel.words.front()));
    if (parcel.item % ranks_.place().ranks != 0) {
      of_rest(share_of(pieces[parcel.item], job_));
    }
  };
  share_pieces(time_slot, pieces, collect, of_rest);
  // An earlier run may not have computed its part of them.
  for (Index index = 0; earlier.empty() && index < std::ssize(findings.log_likelihoods); ++index) {
    note_likelihood(job_, index + 1, findings.log_likelihoods[index]);
  }
  report_findings(job_, findings);
}

void Run::help() const {
  const Range slots = job_.scan().time_slots();
  for (Index slot = slots.begin; slot < slots.end && is_in_pieces(); ++slot) {
    share_pieces(slot, {}, {}, {});
  }
}

}  // namespace osem
