#include "data/support/parallel.hpp"

#include <omp.h>

#include <exception>

namespace osem {

void parallel_for(Index count, const std::function<void(Index index)>& task) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (Index index = 0; index < count; ++index) {
    try {
      task(index);
    } catch (...) {
#pragma omp critical(osem_parallel_failure)
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

ThreadLimit::ThreadLimit(int threads) : previous_(thread_count()) {
  if (threads > 0) {
    omp_set_num_threads(threads);
  }
}

ThreadLimit::~ThreadLimit() { omp_set_num_threads(previous_); }

int thread_count() { return omp_get_max_threads(); }

int thread_index() { return omp_get_thread_num(); }

}  // namespace osem
