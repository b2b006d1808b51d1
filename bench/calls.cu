// Times operators on CUDA through the C API, beside Thrust, bare launches and the runtime API.
// Prints a line for each measurement: the case, the contender and the microseconds, with tabs between them.
#include <gridstep.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

enum { LARGE = 1 << 27, SMALL = 11, REQUEST = 1024, THREADS = 16, REQUESTS_EACH = 3000 };

static gstep_device *device;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s\n", what);
    exit(1);
}
static void ok(gstep_status status) { require(!status, gstep_last_error()); }
static void ok(cudaError_t error) { require(!error, cudaGetErrorString(error)); }

// The median of five rounds, after one to warm up.
template <class Work>
static void measure(const char *name, const char *contender, int calls, Work work, int per_call = 1) {
    double times[6];
    for (double &time : times) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; i++) work();
        ok(cudaDeviceSynchronize());
        time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(times + 1, times + 6);
    printf("%s\t%s\t%g\n", name, contender, times[3] / calls / per_call);
}

static gstep_operator *parse(const char *text) {
    gstep_operator *op;
    ok(gstep_operator_parse(text, nullptr, nullptr, 0, &op));
    return op;
}

struct Square {
    __host__ __device__ double operator()(double x) const { return (x + 3) * (x + 3); }
};
struct Chain {
    __host__ __device__ double operator()(double x) const {
        for (int i = 1; i <= 8; i++) x = 0.5 * (x + i);
        return x;
    }
};
struct Axpy {
    __host__ __device__ double operator()(double x, double y) const { return 2 * x + y; }
};

__global__ void square(const double *x, double *y, int count) {
    if (threadIdx.x < count) y[threadIdx.x] = Square()(x[threadIdx.x]);
}
__global__ void add_three(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 3; }

static gstep_operator *chain_of_16() {
    gstep_operator *chain = parse("x"), *offset;
    for (int i = 1; i <= 8; i++) {
        ok(gstep_operator_offset(i, &offset));
        ok(gstep_operator_compose(chain, offset, &chain));
        ok(gstep_operator_scale(chain, 0.5, &chain));
    }
    return chain;
}

static void applying() {
    cudaStream_t stream;
    ok(cudaStreamCreate(&stream));
    gstep_call call = {};
    ok(gstep_queue_wrap(device, stream, &call.queue));
    gstep_layout large = {GSTEP_F64, 1, {LARGE}}, small = {GSTEP_F64, 1, {SMALL}};
    double *data[3];
    gstep_array *arrays[3], *few[3];
    for (int i = 0; i < 3; i++) {
        ok(cudaMalloc(&data[i], sizeof(double) * LARGE));
        ok(gstep_array_wrap(device, data[i], &large, &arrays[i]));
        ok(gstep_array_create(device, &small, &few[i]));
    }
    auto on_stream = thrust::cuda::par_nosync.on(stream);
    double *x = data[0], *y = data[1], *z = data[2];
    thrust::fill(on_stream, x, x + LARGE, 1.5), thrust::fill(on_stream, y, y + LARGE, 0.25);
    auto time_gridstep = [&](const char *name, gstep_operator *op, double expected) {
        measure(name, "gridstep", 20, [&] { ok(gstep_apply(op, arrays[0], arrays[2], &call)); });
        double last;
        ok(gstep_array_read(arrays[2], LARGE - 1, 1, &last));
        require(last == expected, name);
    };

    gstep_operator *squared = parse("(x + 3)**2");
    time_gridstep("(x + 3)**2", squared, Square()(1.5));
    measure("(x + 3)**2", "copy", 20, [&] { ok(cudaMemcpyAsync(z, x, sizeof *x * LARGE, cudaMemcpyDefault, stream)); });
    measure("(x + 3)**2", "Thrust", 20, [&] { thrust::transform(on_stream, x, x + LARGE, z, Square()); });
    time_gridstep("16 operators", chain_of_16(), Chain()(1.5));
    measure("16 operators", "Thrust", 20, [&] { thrust::transform(on_stream, x, x + LARGE, z, Chain()); });

    measure("11 elements", "gridstep", 10000, [&] { ok(gstep_apply(squared, few[0], few[1], &call)); });
    measure("11 elements", "bare launch", 10000, [&] { square<<<1, 32, 0, stream>>>(x, z, SMALL); });

    gstep_argument other = gstep_array_argument("y", arrays[1]);
    call.arguments = &other, call.argument_count = 1;
    time_gridstep("axpy", parse("2*x + y"), Axpy()(1.5, 0.25));
    measure("axpy", "Thrust", 20, [&] { thrust::transform(on_stream, x, x + LARGE, y, z, Axpy()); });
}

// `serve` makes one thread's requests, each of which must add 3.
template <class Serve> static void time_requests(const char *contender, Serve serve) {
    auto client = [&] {
        std::vector<float> values(REQUEST);
        serve(values.data());
        require(values.back() == 3 * REQUESTS_EACH, "a request gave a wrong answer");
    };
    auto round = [&] {
        std::vector<std::thread> threads;
        for (int i = 0; i < THREADS; i++) threads.emplace_back(client);
        for (std::thread &thread : threads) thread.join();
    };
    measure("request", contender, 1, round, THREADS * REQUESTS_EACH);
}

static void requests() {
    gstep_operator *op = parse("x + 3");
    time_requests("gridstep", [&](float *values) {
        gstep_layout layout = {GSTEP_F32, 1, {REQUEST}};
        for (int i = 0; i < REQUESTS_EACH; i++) {
            gstep_array *array;
            ok(gstep_array_create(device, &layout, &array));
            ok(gstep_array_write(array, 0, REQUEST, values));
            ok(gstep_apply(op, array, array, nullptr));
            ok(gstep_array_read(array, 0, REQUEST, values));
            gstep_array_release(array);
        }
    });
    time_requests("runtime API", [&](float *values) {
        for (int i = 0; i < REQUESTS_EACH; i++) {
            float *array;
            ok(cudaMallocAsync(&array, sizeof *array * REQUEST, cudaStreamPerThread));
            ok(cudaMemcpyAsync(array, values, sizeof *array * REQUEST, cudaMemcpyDefault, cudaStreamPerThread));
            add_three<<<REQUEST / 256, 256, 0, cudaStreamPerThread>>>(array);
            ok(cudaMemcpyAsync(values, array, sizeof *array * REQUEST, cudaMemcpyDefault, cudaStreamPerThread));
            ok(cudaFreeAsync(array, cudaStreamPerThread));
            ok(cudaStreamSynchronize(cudaStreamPerThread));
        }
    });
}

int main() {
    ok(gstep_device_open("cuda", &device));
    applying();
    requests();
}
