// The `gridstep-mpi` command.
#include "grammar.h"
#include "mpi/orders.h"

#include <signal.h>
#include <string.h>

static exit_status run_on_ranks(const struct options *options) {
    member.program_path = options->subject, member.division = options->division, member.is_resumed = options->resume;
    cluster = &mpi_cluster;
    return run_command(options);
}

static exit_status dispatch(int count, char **arguments) {
    struct command run = *find_command("run");
    run.bit |= COMMAND_ON_RANKS, run.perform = run_on_ranks;
    if (count && !strcmp(*arguments, run.name)) return perform_command(&run, count, arguments);
    if (count && !strcmp(*arguments, "--version")) {
        puts("gridstep-mpi " GSTEP_VERSION);
        return EXIT_OK;
    }
    if (!count || !is_call_for_help(*arguments))
        return REFUSE(
            "gridstep-mpi has only `run`, as in `mpirun -n 4 gridstep-mpi run heat2d.gstep u=u.npy --steps 100`");
    return perform_command(&run, 2, (char *[]){"run", "--help", nullptr});
}

int main(int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN);
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &(int){});
    MPI_Comm_rank(MPI_COMM_WORLD, &member.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &member.count);
    exit_status status;
    if (member.rank) {
        catch_interrupts(); // A scheduler signals all ranks, and rank 0 needs the others to save the run.
        status = follow_orders();
    } else {
        status = flush_output(dispatch(count - 1, arguments + 1));
        give_order((struct order){QUIT, .number = status}, nullptr);
    }
    MPI_Finalize();
    die_if_interrupted();
    return (int)status;
}
