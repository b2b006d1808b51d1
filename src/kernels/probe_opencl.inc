// Follows OpenCL C, and has the compiler describe a type of the user's: see user_layout.inc. The answer is read as the
// size of a work-group, so this never runs. No size may be 0, and NVIDIA's assembler needs a parameter.
#define GRID_IS(type) __builtin_types_compatible_p($type, type)
#define GRID_IS_ANY(sign) (GRID_IS(sign char) || GRID_IS(sign short) || GRID_IS(sign int) || GRID_IS(sign long))
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GRID_IS_DOUBLE GRID_IS(double)
#else
#define GRID_IS_DOUBLE 0
#endif
__kernel __attribute__((reqd_work_group_size(sizeof($type),
                                             1 + (GRID_IS_ANY(signed) || GRID_IS(char) ? GRID_SIGNED
                                                  : GRID_IS_ANY(unsigned)              ? GRID_UNSIGNED
                                                  : GRID_IS(float) || GRID_IS_DOUBLE   ? GRID_FLOATING
                                                                                       : GRID_OTHER),
                                             1))) void gridstep_probe$number(__global int *gridstep_out) { *gridstep_out = 0; }
#undef GRID_IS
