// The C++ binding, on each device that the arguments name.
#include <gridstep.hpp>

#include <iostream>
#include <thread>

namespace gs = gridstep;
using doubles = std::vector<double>;

static_assert(!std::is_copy_constructible_v<gs::device_array<float>> &&
              !std::is_copy_assignable_v<gs::host_array<float>>);
static_assert(std::is_nothrow_move_assignable_v<gs::device_array<float>> &&
              std::is_nothrow_move_constructible_v<gs::host_array<float>>);
static_assert(std::is_copy_assignable_v<gs::op>);

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__)
static void expect(bool holds, const std::string &what) {
    if (!holds) throw std::logic_error("failed: " + what);
}

template <class Work> static gs::error refusal(const char *words, Work work) {
    try {
        work();
    } catch (const gs::error &error) {
        expect(std::string(error.what()).find(words) != std::string::npos, error.what());
        return error;
    }
    throw std::logic_error(std::string("not refused: ") + words);
}

static doubles contents(const gs::device_array<double> &array) {
    doubles values(array.size());
    gs::copy(values, array);
    return values;
}

static gs::device_array<double> upload(const gs::device &device, const doubles &values) {
    gs::device_array<double> array(device, values.size());
    gs::copy(array, values);
    return array;
}

static void arrays(const gs::device &device) {
    gs::queue queue(device);
    gs::device_array<double> a(device, {2, 2}), b(device, 4);
    gs::host_array<double> back(device, 4);
    {
        gs::host_array<double> gone_before_the_copy_ends(4);
        gone_before_the_copy_ends[3] = 7;
        gs::copy(a, gone_before_the_copy_ends, queue);
    }
    gs::copy(b, a, queue);
    gs::copy(back, b, queue);
    gs::event(queue).wait();
    EXPECT(doubles(back.begin(), back.end()) == doubles{0, 0, 0, 7} && a.shape() == gs::shape{2, 2});
    refusal("one length", [&] { gs::copy(a, doubles(5)); });
    refusal("at most 4 axes", [&] { return gs::device_array<float>(device, {1, 1, 1, 1, 1}); });
    EXPECT(refusal("memory", [] { return gs::host_array<double>(SIZE_MAX / 4); }).status() == GSTEP_ERROR_MEMORY);

    doubles own{1, 2};
    auto wrapped = gs::device_array<double>::wrap(gs::device("cpu"), own.data(), 2);
    gs::op::offset(1).apply(wrapped, wrapped);
    EXPECT(own == doubles{2, 3} && wrapped.native() == own.data());
}

static void operators(const gs::device &device) {
    auto x = upload(device, {1, 2, 3});
    gs::op shifted = gs::op::offset(3), square = gs::op::power(2), kept = shifted;
    shifted = gs::compose(shifted, square, gs::op("x - k", {{"k", 1}}));
    EXPECT(contents(shifted.apply_new(x)) == doubles{15, 24, 35});
    EXPECT(contents((2 * kept * square - square).apply_new(x)) == doubles{7, 36, 99});
    EXPECT(gs::op("sum(x*y)").reduce(x, {{"y", x}}) == 14 && gs::op("sum(x > 1)").reduce<std::int64_t>(x) == 2);
    refusal("are bool, not f64", [&] { return gs::op("x > 1").apply_new(x); });
    EXPECT(gs::op("u = u[-1]", {}, "periodic").iterate(x, 4).steps == 4 && contents(x) == doubles{3, 1, 2});
    gs::options nonsense;
    nonsense.schedule = "nonsense";
    refusal("nonsense", [&] { kept.with(nonsense).then(square).apply(x, x); });

    std::vector<doubles> results(4);
    std::vector<std::thread> threads(4);
    for (std::size_t k = 0; k < 4; k++)
        threads[k] = std::thread([&, k] { results[k] = contents(kept.apply_new(x, {{"amount", double(k)}})); });
    for (std::thread &thread : threads) thread.join();
    for (std::size_t k = 0; k < 4; k++) EXPECT(results[k][1] == double(1 + k));
}

static void simulations(const gs::device &device) {
    gs::program program(
        "param rate = 1.0\nfield u, v: f64[i]\nstep:\n  u += rate\n  record first = u(0) every 1000000");
    auto u = upload(device, {1, 2, 3});
    gs::simulation simulation(program, device, {{"u", u}});
    simulation.set("rate", 2);
    simulation.resume(999998);
    EXPECT(simulation.run(3).steps == 3 && contents(u) == doubles{7, 8, 9} && simulation.number("rate") == 2);
    auto first = simulation.record<double>("first");
    EXPECT(first.values == doubles{5} && first.steps[0] == 1000000 && simulation.array<double>("v").size() == 3);
    refusal("are f64, not f32", [&] { return simulation.array<float>("v"); });
    EXPECT(simulation.run(1000000000000, [](std::int64_t) { return false; }).cancelled);
    refusal("mine",
            [&] { simulation.run(1000000000000, [](std::int64_t) -> bool { throw gs::error(GSTEP_OK, "mine"); }); });
    EXPECT(contents(u)[0] == double(1 + 2 * (simulation.number<std::int64_t>("step") - 999998)));

    gs::options sized;
    sized.shape = 100;
    EXPECT(program.symbols().size() == 4 && !program.explain("cpu", sized, 10).plan.empty());
    gstep_position place =
        refusal("nothing", [] { return gs::program("field u: f32[i]\nstep: u = nothing", "p"); }).position();
    EXPECT(std::string(place.file) == "p" && place.line == 2 && place.column == 11);
}

static void kernels(const gs::device &device) {
    const auto x = upload(device, {1, 2, 3});
    gs::device_array<double> y(device, 3);
    gs::queue queue(device);
    gs::kernel scale(device, "KERNEL void f(double *y, const double *x, int n) { grid_for(i, 0, n) y[i] = n*x[i]; }",
                     "f");
    scale.run(queue, 3, y, x, x.size());
    EXPECT(contents(y) == doubles{3, 6, 9});
    refusal("is const", [&] { scale.run(3, x, y, 3); });
    if (device.id() == "cpu") return;

    struct pair {
        int a, b;
    };
    bool is_cuda = device.id()[0] == 'c';
    std::string head = is_cuda ? "__global__ void g(" : "kernel void g(global ";
    gs::kernel native(device,
                      "typedef struct { int a, b; } pair;" + head + "double *y, pair p) { y[0] = p.a*p.b + K; }", "g",
                      {is_cuda ? GSTEP_CUDA : GSTEP_OPENCL, {"-DK=1"}});
    native.launch({{1}, {1}}, y, pair{6, 7});
    EXPECT(contents(y)[0] == 43 && native.resident_blocks({{1}, {1}}) >= 1);
}

int main(int count, char **words) try {
    EXPECT(std::string(gs::devices().at(0).id) == "cpu");
    for (int i = 1; i < count; i++)
        for (auto test : {arrays, operators, simulations, kernels}) test(gs::device(words[i]));
    gstep_usage left = gs::usage();
    EXPECT(left.arrays + left.programs + left.operators + left.simulations + left.queues + left.events +
               left.user_kernels + left.pinned_bytes ==
           0);
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
