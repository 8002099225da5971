// The CPU's traversal of each step. None allocates or throws.
#pragma once

#include "core/plan/steps.hpp"

namespace cudafilters::cpu {

void run(const Job<Remap>& job);
void run(const Job<ByteRemap>& job);
void run(const Job<Mix>& job);
void run(const Job<Fill>& job);
void run(const Job<Gradient>& job);
void run(const Job<Turn>& job);
void run(const Job<Turn422>& job);

}  // namespace cudafilters::cpu
