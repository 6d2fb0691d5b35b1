// The threads behind parallel loops. A caller never waits for a helper that has not started, and a thread that waits
// soon sleeps, so on a busy machine a loop only goes at the speed of the processors that it gets.
#pragma once

#include <functional>

namespace osem {

/// Calls work(0), and offers work(1) to work(helpers) to other threads until that returns. So work(0) must be able to
/// do everything, and the others may be called any number of times. Returns when all the calls that started have ended.
/// `work` must not throw. Callers at the same time get different helpers, and a forked process gets new ones.
void run_with_helpers(int helpers, const std::function<void(int thread)>& work);

}  // namespace osem
