/* The part of habakkuk_layer.h for CUDA. It uses the current device and the default stream. */
#include <cuda_runtime.h>

static inline int hk_cuda(HkLayer *layer, cudaError_t status)
{
    return hk_layer_expect(layer, status == cudaSuccess, cudaGetErrorString(status));
}

static inline void *hk_device_new(HkLayer *layer, size_t bytes)
{
    void *memory = NULL;
    return hk_cuda(layer, cudaMalloc(&memory, bytes)) ? memory : NULL;
}

#define hk_device_free(memory) cudaFree(memory)
#define hk_device_write(layer, memory, host, bytes)                                                          \
    hk_cuda(layer, cudaMemcpy(memory, host, bytes, cudaMemcpyHostToDevice))
#define hk_device_read(layer, memory, host, bytes)                                                           \
    hk_cuda(layer, cudaMemcpy(host, memory, bytes, cudaMemcpyDeviceToHost))

static inline dim3 hk_blocks(int columns, int rows, dim3 block)
{
    return dim3((columns + block.x - 1) / block.x, (rows + block.y - 1) / block.y);
}
