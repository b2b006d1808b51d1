#include "grammar.h"

#include <string.h>

const struct command commands[] = {
    {"run", COMMAND_RUN, run_command, "run a program's time loop, and save or draw its results",
     "PROGRAM.gstep [NAME=FILE | NAME=NUMBER]... --steps N [-o OUTPUT]...",
     "inputs:\n"
     "  u=start.npy  u=all.npz:key  u=data.h5:/path  u=grid.csv  w=table.csv:column  u=photo.png  dt=0.01\n"
     "\n"
     "outputs:\n"
     "  -o out/                  every field, scalar and record as out/NAME.npy\n"
     "  -o all.npz, all.h5       the same in one file\n"
     "  -o u=u.npy, u=u.csv      one of them; u=data.h5:/path adds it to a file\n"
     "  -o u=u.png               a picture of a field, or a plot of a record\n"
     "  -o 'u[8, :, :]=cut.png'  a slice, in any format\n"
     "  -o records.csv           all records; -o a,b=FILE takes only those\n"
     "  -o u=film.gif            an animation\n"
     "  -o run.pvd, end.vti      a series, or the last state, for ParaView\n"
     "  -o u=u_{step}.npy        a file for each snapshot, in any format\n"
     "\n"
     "examples:\n"
     "  gridstep run examples/spots.gstep --shape 256x256 --steps 20000 -o v=spots.gif -o mass=mass.png\n"
     "  gridstep run heat.gstep u=plate.csv --steps 5000 --every 100 -o heat.pvd --watch u\n"
     "  gridstep run heat.gstep u=plate.csv --steps 1e9 --checkpoint saved.npz -o out/\n"
     "  gridstep run heat.gstep --resume saved.npz --checkpoint saved.npz -o out/\n"},
    {"apply", COMMAND_APPLY, apply_command, "evaluate a one-line expression on arrays",
     "EXPR [NAME=FILE | NAME=NUMBER]... [--then EXPR]... [-o FILE]",
     "Files are those of `gridstep run`. Without -o the result is printed.\n"
     "\n"
     "examples:\n"
     "  gridstep apply 'x + 3' x=v.npy --then 'x**2' -o w.npy\n"
     "  gridstep apply x x=grid.csv -o grid.png\n"
     "  gridstep apply 'u = u + a*(u[-1] + u[1] - 2*u)' u=u.csv a=0.2 --boundary periodic --steps 1000\n"},
    {"explain", COMMAND_EXPLAIN, explain_command, "print the passes that a run would make",
     "PROGRAM.gstep --shape SIZES --steps N",
     "example:\n"
     "  gridstep explain examples/heat2d.gstep --shape 8192x8192 --steps 1000 --target sm_90\n"},
    {"examples", COMMAND_EXAMPLES, examples_command, "list the bundled programs, or copy some into ./examples/",
     "[NAME... | all]",
     "example:\n"
     "  gridstep examples spots cavity\n"},
    {"devices", COMMAND_DEVICES, devices_command, "list the devices, and say why any is unavailable", "",
     "example:\n"
     "  gridstep devices --json\n"},
    {"soak", COMMAND_SOAK, soak_command, "test for leaks and wrong answers under many threads",
     "[--device NAME]... [--requests N | --seconds N]",
     "example:\n"
     "  gridstep soak --device cuda --device cpu --seconds 60\n"},
    {}, // NOLINT(bugprone-invalid-enum-default-initialization): it only ends the list.
};

const struct command *find_command(const char *name) {
    for (const struct command *command = commands; command->name; command++)
        if (!strcmp(command->name, name)) return command;
    return nullptr;
}

constexpr int WITH_FILES = COMMAND_RUN | COMMAND_APPLY;
constexpr int WITH_CODE = WITH_FILES | COMMAND_EXPLAIN;

const struct option_form option_forms[OPTION_COUNT] = {
    [OPTION_STEPS] = {"steps", "N", WITH_CODE, "the most steps to run"},
    [OPTION_SHAPE] = {"shape", "SIZES", COMMAND_RUN | COMMAND_EXPLAIN, "the grid's sizes, such as 256x512"},
    [OPTION_THEN] = {"then", "EXPR", COMMAND_APPLY, "apply this to the result so far"},
    [OPTION_BOUNDARY] = {"boundary", "RULE", COMMAND_APPLY, "periodic, symmetric, reflect, edge or constant(v)"},
    [OPTION_OUTPUT] = {"output", "OUTPUT", WITH_FILES, "where results go; the ending gives the format"},
    [OPTION_EVERY] = {"every", "N", COMMAND_RUN, "steps between snapshots; by default a hundredth of the run"},
    [OPTION_WATCH] = {"watch", "FIELD", COMMAND_RUN, "show a field or a slice in the terminal as it changes"},
    [OPTION_CMAP] = {"cmap", "viridis|magma|coolwarm|grey", WITH_FILES, "the colours of pictures"},
    [OPTION_RANGE] = {"range", "LOW:HIGH", WITH_FILES, "the values at the ends of a picture's scale"},
    [OPTION_PIXELS] = {"pixels", nullptr, WITH_FILES, "store whole numbers in a PNG as they are, with no scale"},
    [OPTION_CHECKPOINT] = {"checkpoint", "FILE", COMMAND_RUN, "save the run at intervals, at its end and on Ctrl-C"},
    [OPTION_CHECKPOINT_EVERY] = {"checkpoint-every", "INTERVAL", COMMAND_RUN,
                                 "steps, or a time such as 30s or 2h; by default 10m"},
    [OPTION_RESUME] = {"resume", "FILE", COMMAND_RUN, "continue from a checkpoint; --steps counts from step 0"},
    [OPTION_DECIMAL] = {"decimal", "point|comma", WITH_FILES, "the decimal mark of tables that leave it in doubt"},
    [OPTION_REAL] = {"real", "f32|f64", WITH_CODE, "the type `real`; by default that of the data, else f32"},
    [OPTION_DEVICE] = {"device", "auto|cpu|cuda|opencl|reference", WITH_CODE | COMMAND_SOAK,
                       "where to run; cuda:1 is the second GPU"},
    [OPTION_TARGET] = {"target", "ARCH", COMMAND_EXPLAIN, "plan for a GPU that need not be here, such as sm_90"},
    [OPTION_SCHEDULE] = {"schedule", "NAME", WITH_CODE, "force a schedule, such as plain"},
    [OPTION_THREADS] = {"threads", "N", WITH_CODE | COMMAND_SOAK, "the most CPU threads to use"},
    [OPTION_STRICT] = {"strict", nullptr, WITH_CODE, "never fuse a multiply with an add"},
    [OPTION_FLUSH] = {"flush", nullptr, WITH_CODE, "treat subnormals as zero (cpu only)"},
    [OPTION_SEED] = {"seed", "N", WITH_CODE, "for uniform() and normal()"},
    [OPTION_STOP_AT_NONFINITE] = {"stop-at-nonfinite", nullptr, COMMAND_RUN,
                                  "name the step, statement and cell of the first NaN or infinity"},
    [OPTION_CUTS] = {"cuts", "COUNTS", COMMAND_ON_RANKS, "ranks along each axis, such as 4x2; a 0 is chosen"},
    [OPTION_HALO_STEPS] = {"halo-steps", "N", COMMAND_ON_RANKS, "steps between exchanges of halos"},
    [OPTION_OVERLAP] = {"overlap", "on|off", COMMAND_ON_RANKS, "whether halos travel while the interior is computed"},
    [OPTION_SOURCE] = {"source", nullptr, COMMAND_EXPLAIN, "print the generated code too"},
    [OPTION_REQUESTS] = {"requests", "N", COMMAND_SOAK, "how many requests to make"},
    [OPTION_SECONDS] = {"seconds", "N", COMMAND_SOAK, "how long to go on"},
    [OPTION_JSON] = {"json", nullptr, ~COMMAND_EXAMPLES, "print the outcome as JSON"},
    [OPTION_HELP] = {"help", nullptr, ~0, "print this"},
};
