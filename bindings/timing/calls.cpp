// For compare.py, which says what the arguments and the figures are.
#include <gridstep.hpp>

#include <chrono>
#include <cmath>
#include <iostream>
#include <vector>

namespace gs = gridstep;

template <class Work> static void print_best(std::int64_t items, Work work) {
    double best = INFINITY;
    for (int round = 0; round < 15; round++) {
        auto began = std::chrono::steady_clock::now();
        work();
        best =
            std::min(best, std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began).count());
    }
    std::cout << best / static_cast<double>(items) << '\n';
}

static void time_apply(const gs::device &device, std::int64_t count, int calls) {
    gs::op op("(x + 3)**2");
    gs::queue queue(device);
    gs::device_array<double> x(device, count), y(device, count);
    print_best(calls, [&] {
        for (int i = 0; i < calls; i++) op.apply(queue, x, y);
        queue.finish();
    });
}

static void time_job(const gs::device &device, const char *source, std::int64_t side) {
    std::vector<float> host(side * side);
    print_best(1, [&] {
        gs::device_array<float> u(device, {side, side});
        gs::copy(u, host);
        gs::simulation simulation(gs::program(source), device, {{"u", u}});
        simulation.run(100);
        gs::copy(host, u);
        simulation.record<double>("total");
    });
}

int main(int count, char **words) try {
    if (count < 6) return 2;
    gs::device device(words[1]);
    std::int64_t side = std::stol(words[3]), steps = std::stol(words[4]);
    time_apply(device, 11, 5000);
    time_apply(device, side * side, 4);
    gs::options options;
    options.shape = {side, side};
    gs::simulation simulation(gs::program(words[2]), device, {}, options);
    print_best(steps, [&] { simulation.run(steps); });
    for (int i = 6; i < count; i++) time_job(device, words[5], std::stol(words[i]));
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
