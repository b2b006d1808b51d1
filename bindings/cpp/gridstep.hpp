/** gridstep for C++20 and later. Failures throw gridstep::error, and every call is as safe across threads as in
 * gridstep.h. */
#pragma once
#include "gridstep/arrays.hpp"
#include "gridstep/devices.hpp"
#include "gridstep/kernels.hpp"
#include "gridstep/operators.hpp"
#include "gridstep/simulations.hpp"
