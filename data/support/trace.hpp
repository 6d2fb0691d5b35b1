#pragma once
#include <chrono>
#include <cstdio>
#include <cstdlib>
inline void trace(const char* w) { static const bool on = std::getenv("TRACE"); if (!on) return; static auto last = std::chrono::steady_clock::now(); const auto now = std::chrono::steady_clock::now(); std::fprintf(stderr, "%s:%.2f ", w, std::chrono::duration<double, std::milli>(now - last).count()); last = now; }
