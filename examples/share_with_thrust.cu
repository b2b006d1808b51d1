// Shares memory and a stream with Thrust, in both directions and with no copy.
//   nvcc -std=c++20 -arch=native share_with_thrust.cu $(pkg-config --cflags --libs gridstep)
#include <gridstep.hpp>

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <iostream>

namespace gs = gridstep;

int main() try {
    gs::device gpu("cuda");
    gs::queue queue(gpu);
    auto on_queue = thrust::cuda::par.on(static_cast<cudaStream_t>(queue.native()));

    // Thrust's memory is gridstep's input.
    thrust::device_vector<double> values(1000);
    thrust::sequence(on_queue, values.begin(), values.end());
    auto x = gs::device_array<double>::wrap(gpu, thrust::raw_pointer_cast(values.data()), values.size());
    gs::device_array<double> y(gpu, values.size());
    gs::compose(gs::op::offset(1), gs::op::power(2)).apply(queue, x, y);

    // gridstep's memory is Thrust's input.
    thrust::device_ptr<double> squares(y.native(queue));
    std::cout << std::fixed << thrust::reduce(on_queue, squares, squares + y.size()) << '\n';
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
