// What the host and the generated code agree on.

// A run has two arrays of words. The arguments stay as the host set them; the state is advanced by the kernel.
enum { ARGUMENT_SIZES, ARGUMENT_LAST_STEP = 3, ARGUMENT_IDLE_PASS, FIXED_ARGUMENTS = ARGUMENT_IDLE_PASS + 2 };
enum {
    STATE_PLACE,    // Where the control code goes on.
    STATE_PASS,     // The pass that is due, or NO_PASS.
    STATE_PASSES,   // How many passes have started.
    STATE_DEPTH,    // Steps in the blocked pass that is due.
    STATE_TASKS,    // On the CPU, the parts of the pass that is due,
    STATE_WORKERS,  // and how many threads they can keep busy.
    STATE_STEP,
    STATE_STOPPED,  // An `until` has ended the innermost loop.
    FIXED_STATE
};
enum { NO_PASS = -1, IDLE_PASS = -2 }; // The run is over; or the control code is only pausing.

// Each pass's arguments. The depth is a blocked pass's steps, or in a plain one a GPU thread's or a CPU band's rows.
// Only a blocked pass has tilings, one for each axis.
enum { PASS_TASKS, PASS_WORKERS, PASS_DEPTH, PASS_TILINGS };

// Tile i starts at ORIGIN + i*STRIDE and is EXTENT long; it writes all but
// its halos, which the first and last tile do not have.
enum { TILING_COUNT, TILING_ORIGIN, TILING_STRIDE, TILING_EXTENT, TILING_HALO, TILING_WORDS };

// A buffer's shape: the bits of the axes that were reduced to one cell, or a grid with a margin around it.
enum { SHAPE_GRID, SHAPE_PADDED = 8 };

enum { COMBINING_BYTES = 256 }; // The end of a CUDA block's scratch is for adding up its warps' results.
enum { PREFETCHED_ROWS = 4 }; // How far ahead a GPU stream asks its cache for rows.

// On a GPU both copies of the state, and the arguments, lie in one buffer after the counters of the grid barrier.
enum { CONTROL_HEADER_WORDS = 16 };
