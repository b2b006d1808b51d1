// A plan as source code, in the dialect of its target.
#pragma once
#include "plan/plan.h"

// With their buffers, these fit in the least that OpenCL allows a kernel's parameters.
constexpr int MOST_DIRECT_ARGUMENTS = 60;

// Adds the settings that the code needs to the plan's arguments, which may then be too many for it to be direct.
// The text lives in the arena.
gstep_status emit_kernel(struct plan *plan, struct arena *arena, const char **source);

// Whether a CUDA kernel takes its arguments as a parameter, where they cost no registers, or from memory.
static inline bool arguments_fit_parameter(const struct plan *plan) { return plan->arguments.count <= 500; }
