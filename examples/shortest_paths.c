// Distances in a random graph, by a kernel with atomics and a loop that ends itself: example_shortest_paths [DEVICE]
#include <gridstep.h>

#include <stdio.h>

#ifndef KERNELS
#define KERNELS "examples/kernels"
#endif

constexpr int NODES = 100000;
constexpr int EDGES = 5 * NODES;

static int32_t random_below(int32_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)(state >> 33) % limit;
}

static gstep_status make_edges(gstep_device *device, int32_t limit, gstep_array **out) {
    static int32_t numbers[EDGES];
    for (int i = 0; i < EDGES; i++) numbers[i] = random_below(limit);
    gstep_status status = gstep_array_create(device, &(gstep_layout){GSTEP_I32, 1, {EDGES}}, out);
    return status ? status : gstep_array_write(*out, 0, EDGES, numbers);
}

static void summarise(const int32_t *distances) {
    long long reached = 0, total = 0;
    for (int i = 0; i < NODES; i++)
        if (distances[i] < INT32_MAX) reached++, total += distances[i];
    printf("%lld nodes reached, at a total distance of %lld\n", reached, total);
}

int main(int count, char **arguments) {
    static int32_t distances[NODES];
    gstep_source source = {.name = "shortest_paths", .file_name = KERNELS "/shortest_paths.kernel"};
    gstep_device *device = nullptr;
    gstep_kernel *kernel = nullptr;
    gstep_array *from = nullptr, *to = nullptr, *length = nullptr, *distance = nullptr;
    bool failed = gstep_device_open(count > 1 ? arguments[1] : "auto", &device) ||
                  gstep_kernel_create(device, &source, &kernel) || make_edges(device, NODES, &from) ||
                  make_edges(device, NODES, &to) || make_edges(device, 100, &length) ||
                  gstep_array_create(device, &(gstep_layout){GSTEP_I32, 1, {NODES}}, &distance);
    gstep_value values[] = {gstep_array_value(from),    gstep_array_value(to),       gstep_array_value(length),
                            gstep_integer_value(EDGES), gstep_array_value(distance), gstep_integer_value(NODES)};
    failed = failed || gstep_kernel_run(kernel, EDGES, values, 6, nullptr) ||
             gstep_array_read(distance, 0, NODES, distances);
    if (failed)
        fprintf(stderr, "%s\n", gstep_last_error());
    else
        summarise(distances);

    gstep_array_release(from), gstep_array_release(to), gstep_array_release(length), gstep_array_release(distance);
    gstep_kernel_release(kernel);
    gstep_device_release(device);
    return failed;
}
