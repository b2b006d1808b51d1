#include "mpi/orders.h"

struct member member;

static gstep_status run(int64_t steps, gstep_report *report) {
    gstep_status status = member.has_run ? GSTEP_OK : mirror_state();
    member.has_run = true;
    return status ? status : gstep_simulation_run(member.simulation, steps, report);
}

static void close_simulation(void) {
    if (member.rank) gstep_simulation_release(member.simulation), gstep_program_release(member.program);
    member.simulation = nullptr, member.program = nullptr;
}

static gstep_status carry_out(const struct order *order, void *data) {
    const gstep_symbol *field = gstep_program_symbol(member.program, order->field);
    const char *name = field ? field->name : nullptr;
    switch (order->kind) {
    case OPEN_DEVICE: return gstep_group_create(MPI_COMM_WORLD, order->text, &member.group);
    case CREATE: return mirror_simulation(order->text, data);
    case RUN: return run(order->number, data);
    case GATHER: return gstep_group_gather(member.group, member.simulation, name, &order->box, data);
    case SCATTER: return gstep_group_scatter(member.group, member.simulation, name, &order->box, data);
    case FILL: return agree(fill_part(name, order->number));
    case LOAD: return gstep_group_load(member.group, member.simulation, name, order->text, order->number);
    case SAVE: return gstep_group_save(member.group, member.simulation, name, order->text, order->number);
    case FIND_RANGE: return find_range(name, data);
    case CLOSE: close_simulation(); break;
    case QUIT: gstep_group_release(member.group); break;
    }
    return GSTEP_OK;
}

gstep_status give_order(struct order order, void *data) {
    broadcast(&order, sizeof order);
    return carry_out(&order, data);
}

// Rank 0 learns of any failure, and reports it.
exit_status follow_orders(void) {
    struct order order;
    do {
        broadcast(&order, sizeof order);
        carry_out(&order, nullptr);
    } while (order.kind != QUIT);
    return (exit_status)order.number;
}
