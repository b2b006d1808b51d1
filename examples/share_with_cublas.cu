// Shares a buffer and a stream with runtime-API code and cuBLAS. Nothing waits until the final result.
//   nvcc -Iinclude examples/share_with_cublas.cu build/libgridstep.a -lcublas -o share_with_cublas
#include <cublas_v2.h>
#include <gridstep.h>

#include <cstdio>

enum { COUNT = 1 << 20 };

__global__ void fill(double *values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

// gridstep uses the same primary context as the runtime API.
static bool queue_operator(const char *text, double *values, cudaStream_t stream, gstep_queue **queue,
                           gstep_array **array) {
    gstep_device *device = nullptr;
    gstep_operator *op = nullptr;
    gstep_layout layout = {GSTEP_F64, 1, {COUNT}};
    gstep_call call = {};
    bool failed = gstep_device_open("cuda:0", &device) || gstep_queue_wrap(device, stream, queue) ||
                  gstep_array_wrap(device, values, &layout, array) ||
                  gstep_operator_parse(text, nullptr, nullptr, 0, &op);
    call.queue = *queue;
    failed = failed || gstep_apply(op, *array, *array, &call);
    gstep_operator_release(op);
    gstep_device_release(device);
    return !failed;
}

int main() {
    double *values, norm;
    cudaStream_t stream;
    cublasHandle_t blas;
    if (cudaMalloc(&values, sizeof *values * COUNT) || cudaStreamCreate(&stream) || cublasCreate(&blas) ||
        cublasSetStream(blas, stream)) {
        fprintf(stderr, "cannot start CUDA: %s\n", cudaGetErrorString(cudaGetLastError()));
        return 1;
    }
    gstep_queue *queue = nullptr;
    gstep_array *array = nullptr;
    fill<<<COUNT / 256, 256, 0, stream>>>(values);
    bool failed = !queue_operator("(x + 3)**2", values, stream, &queue, &array);
    if (failed)
        fprintf(stderr, "%s\n", gstep_last_error());
    else if (!(failed = cublasDnrm2(blas, COUNT, values, 1, &norm)))
        printf("norm %g\n", norm);

    gstep_array_release(array); // Wrapped objects go before what they wrap.
    gstep_queue_release(queue);
    cublasDestroy(blas);
    cudaStreamDestroy(stream);
    cudaFree(values);
    return failed;
}
