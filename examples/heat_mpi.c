// Heat from a point, on a grid that is spread over all ranks: mpirun -n 4 build/example_heat_mpi
#include <gridstep_mpi.h>

#include <stdio.h>

static const char source[] = "field u: f32[y, x] periodic\n"
                             "init: u(ny//2, nx//2) = 1000\n"
                             "step:\n"
                             "    u += 0.2*(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4*u)\n";

// A collective call fails on all ranks or on none. Parsing is not collective, so the ranks compare its status.
static gstep_status find_centre(gstep_group *group, float *centre) {
    gstep_program *program;
    gstep_simulation *simulation = nullptr;
    gstep_status status = gstep_group_agree(group, gstep_program_parse(source, "heat", &program));
    if (!status)
        status =
            gstep_group_simulate(group, program, nullptr, 0, &(gstep_options){2, {256, 256}}, nullptr, &simulation);
    if (!status) status = gstep_simulation_run(simulation, 1000, nullptr);
    if (!status) status = gstep_group_gather(group, simulation, "u", &(gstep_box){{128, 128}, {1, 1}}, centre);
    gstep_simulation_release(simulation);
    gstep_program_release(program);
    return status;
}

int main(int count, char **words) {
    int rank;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &(int){});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    float centre = 0;
    gstep_group *group;
    gstep_status status = gstep_group_create(MPI_COMM_WORLD, "auto", &group);
    if (!status) status = find_centre(group, &centre);
    if (rank == 0 && status) fprintf(stderr, "%s\n", gstep_last_error());
    if (rank == 0 && !status) printf("centre %.3f\n", centre);
    gstep_group_release(group);
    MPI_Finalize();
    return status != GSTEP_OK;
}
