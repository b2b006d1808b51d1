// Times heat2d or heat3d: spread over the ranks, or with `whole` as an ordinary simulation in one process. With `apart`
// it also times each rank on a grid of its own, of the size of its part, which is the model's cost of a cell.
//
// Arguments: PROGRAM_TEXT AXES SIZE STEPS DEVICE whole|spread|apart HALO_STEPS OVERLAP [CUTS...]
#include "heat.h"

#include <gridstep_mpi.h>

struct job {
    gstep_simulation *simulation;
    int64_t steps;
    gstep_report report;
    int axes;
    int64_t size;
    gstep_array *array; // Null if the field is spread.
    gstep_box owned;
};

static void run(void *context) {
    struct job *job = context;
    MUST(gstep_simulation_run(job->simulation, job->steps, &job->report));
}

// Writes the start, or else sums the bits, a layer at a time.
static uint64_t visit(const struct job *job, bool writes) {
    gstep_box box = job->owned;
    int last = job->axes - 1;
    int64_t rows = job->axes == 3 ? box.shape[1] : 1, width = box.shape[last], cells = rows * width;
    float *layer = malloc(sizeof(float) * (size_t)cells);
    uint64_t sum = 0;
    for (box.shape[0] = 1; box.start[0] < job->owned.start[0] + job->owned.shape[0]; box.start[0]++) {
        for (int64_t y = 0; y < rows && writes; y++) {
            int64_t row = job->axes == 3 ? box.start[0] * job->size + box.start[1] + y : box.start[0];
            for (int64_t x = 0; x < width; x++)
                layer[y * width + x] = first_value(row * job->size + box.start[last] + x);
        }
        size_t first = (size_t)(box.start[0] * cells);
        if (job->array)
            MUST(writes ? gstep_array_write(job->array, first, (size_t)cells, layer)
                        : gstep_array_read(job->array, first, (size_t)cells, layer));
        else
            MUST(writes ? gstep_simulation_write(job->simulation, "u", &box, layer)
                        : gstep_simulation_read(job->simulation, "u", &box, layer));
        if (!writes) sum += sum_bits(layer, cells);
    }
    free(layer);
    return sum;
}

static double most_of(double own) {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return own;
}

static double seconds_per_cell_apart(struct job job, gstep_program *program, const char *device) {
    char schedule[64];
    snprintf(schedule, sizeof schedule, strcmp(job.report.schedule, "plain") ? "%s:depth=%d" : "%s",
             job.report.schedule, job.report.depth);
    gstep_options options = {job.axes, .schedule = schedule, .threads = 1};
    double cells = 1;
    for (int axis = 0; axis < job.axes; axis++) {
        cells *= (double)(options.shape[axis] = job.owned.shape[axis]);
        job.owned.start[axis] = 0;
    }
    gstep_group *alone;
    MUST(gstep_group_create(MPI_COMM_SELF, device, &alone));
    MUST(gstep_group_simulate(alone, program, nullptr, 0, &options, nullptr, &job.simulation));
    visit(&job, true);
    double seconds = seconds_of(run, &job) / (double)job.steps / most_of(cells);
    gstep_simulation_release(job.simulation);
    gstep_group_release(alone);
    return seconds;
}

int main(int count, char **words) {
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &(int){});
    struct job job = {.steps = CHECKED_STEPS, .axes = atoi(words[2]), .size = atoll(words[3])};
    const char *device = words[5], *way = words[6];
    gstep_options options = {job.axes, {job.size, job.size, job.size}};
    gstep_division division = {{}, atoi(words[7]), (gstep_overlap)atoi(words[8])};
    for (int i = 9; i < count && i < 9 + job.axes; i++) division.cuts[i - 9] = atoi(words[i]);
    gstep_program *program;
    gstep_group *group;
    MUST(gstep_program_parse(words[1], nullptr, &program));
    MUST(gstep_group_create(MPI_COMM_WORLD, device, &group));
    if (!strcmp(way, "whole")) {
        MUST(gstep_simulation_create(program, gstep_group_device(group), nullptr, 0, &options, &job.simulation));
        MUST(gstep_simulation_array(job.simulation, "u", &job.array));
        job.owned = (gstep_box){{}, {job.size, job.size, job.size}};
    } else {
        options.threads = 1;
        MUST(gstep_group_simulate(group, program, nullptr, 0, &options, &division, &job.simulation));
        MUST(gstep_simulation_part(job.simulation, "u", world_rank(), &(gstep_layout){}, &job.owned));
        division = gstep_simulation_division(job.simulation);
    }
    visit(&job, true);
    run(&job);
    uint64_t checksum = total_of(visit(&job, false));

    int64_t period = division.halo_steps ? division.halo_steps : 1;
    job.steps = (atoll(words[4]) + period - 1) / period * period;
    gstep_traffic before = gstep_simulation_traffic(job.simulation);
    double seconds = seconds_of(run, &job) / (double)job.steps, steps = (ROUNDS + 1) * (double)job.steps;
    gstep_traffic after = gstep_simulation_traffic(job.simulation);
    double exchanges = after.exchanges > before.exchanges ? (double)(after.exchanges - before.exchanges) : 1;
    double cells = most_of((double)after.held_cells),
           messages = most_of((double)(after.messages - before.messages) / exchanges);
    double bytes = most_of((double)(after.bytes - before.bytes) / exchanges);
    double computing = most_of(after.compute_seconds - before.compute_seconds) / steps;
    double copying = most_of(after.copy_seconds - before.copy_seconds) / steps;
    gstep_array_release(job.array);
    gstep_simulation_release(job.simulation);
    double cell_seconds = strcmp(way, "apart") ? 0 : seconds_per_cell_apart(job, program, device);
    if (!world_rank())
        printf("{\"seconds\": %g, \"checksum\": %llu, \"schedule\": \"%s\", \"depth\": %d, \"cuts\": [%d, %d, %d], "
               "\"halo_steps\": %d, \"overlaps\": %d, \"cells\": %g, \"messages\": %g, \"bytes\": %g, "
               "\"computing\": %g, \"copying\": %g, \"cell_seconds\": %g}\n",
               seconds, (unsigned long long)checksum, job.report.schedule, job.report.depth, division.cuts[0],
               division.cuts[1], division.cuts[2], division.halo_steps, division.overlap == GSTEP_OVERLAP_ON, cells,
               messages, bytes, computing, copying, cell_seconds);
    gstep_group_release(group);
    gstep_program_release(program);
    MPI_Finalize();
}
