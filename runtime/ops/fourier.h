// The discrete Fourier transform, by its definition.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

namespace graft::ops {

using Complex = std::complex<double>;

// Returns the roots of unity for a forward transform of this length, clockwise from 1.
inline std::vector<Complex> Turns(int64_t length) {
  std::vector<Complex> turns;
  for (int64_t i = 0; i < length; ++i)
    turns.push_back(std::polar(1.0, -2 * std::numbers::pi * i / length));
  return turns;
}

// One frequency of the `count` samples `stride` apart, followed by zeros up to the length of
// `turns`.
template <typename Sample>
Complex Frequency(const Sample* samples, int64_t count, int64_t stride, int64_t frequency,
                  const std::vector<Complex>& turns) {
  Complex sum;
  for (int64_t i = 0; i < std::min(count, std::ssize(turns)); ++i)
    sum += samples[i * stride] * turns[i * frequency % std::ssize(turns)];
  return sum;
}

}  // namespace graft::ops
