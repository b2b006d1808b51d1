// What the host and users' kernels agree on.

// A GPU kernel that syncs has a workspace of 64-bit words. Its header starts as zeros.
enum { GRID_ARRIVALS = 0, GRID_MISSED = 16, GRID_HEADER_WORDS = 32, GRID_MOST_PARTIALS = 2048 };

// The workers that a CUDA sync must reach.
enum { GRID_IN_BLOCK, GRID_IN_CLUSTER, GRID_IN_DEVICE };

// A native kernel's parameter, as its compiler describes it: the bytes of its number or its elements, times
// GRID_CODE_BYTES, plus one of the classes, plus the flags.
enum { GRID_OTHER, GRID_SIGNED, GRID_UNSIGNED, GRID_FLOATING, GRID_BOOLEAN, GRID_CLASSES = 8 };
enum { GRID_POINTER = 8, GRID_CONST = 16, GRID_CODE_BYTES = 32 };
