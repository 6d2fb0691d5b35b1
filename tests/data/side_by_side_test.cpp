#include "data/support/side_by_side.hpp"

#include <latch>
#include <thread>

#include "data/checks.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

TEST_CASE("tasks side by side keep the caller's threads, and the first one's failure is thrown") {
  const ThreadLimit limit(3);
  std::latch all_running(3);
  std::vector<int> threads(3);
  const auto task = [&](Index index) {
    all_running.arrive_and_wait();
    threads[index] = thread_count();
    if (index > 0) {
      throw InputError("task ", index);
    }
  };
  CHECK_THROWS_WITH(side_by_side(3, 3, task), "task 1");
  CHECK(threads == std::vector{3, 3, 3});
}

TEST_CASE("what tasks say comes in their order, on the caller's thread, and ends with the first failure") {
  const ThreadLimit limit(3);
  std::vector<std::string> said;
  bool is_callers = true;
  const Checks checks({Check::orbit}, [&, caller = std::this_thread::get_id()](Level, const std::string& message) {
    said.push_back(message);
    is_callers = is_callers && std::this_thread::get_id() == caller;
  });
  std::latch later_spoke(2);
  const auto task = [&](Index index) {
    if (index == 0) {
      later_spoke.wait();
    }
    checks.note("note ", index);
    checks.report("file", refusal(Check::orbit, "orbit ", index));
    if (index == 2) {
      later_spoke.count_down();
    } else if (index == 1) {
      later_spoke.arrive_and_wait();
      checks.report("file", refusal(Check::time, "time"));
    }
  };
  CHECK_THROWS_WITH(checks.in_order(3, 3, task), "file: time [if it is as meant: {accept} time]");
  CHECK(said == std::vector<std::string>{"note 0", "file: orbit 0 [orbit, accepted]", "note 1",
                                         "file: orbit 1 [orbit, accepted]"});
  CHECK(is_callers);
  CHECK(checks.findings().size() == 2);
}

}  // namespace
}  // namespace osem
