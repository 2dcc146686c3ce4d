/* The part of habakkuk_layer.h for OpenCL 1.2. It uses the first GPU, or else the first device. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdio.h>

#pragma GCC diagnostic ignored "-Woverlength-strings"
#define HK_OPENCL_SOURCE(...)                                                                                \
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n" #__VA_ARGS__

typedef struct {
    size_t bytes;
    const void *value;
} HkArgument;
#define HK_ARGUMENT(Type, value)                                                                             \
    {                                                                                                        \
        sizeof(Type), &(Type)                                                                                \
        {                                                                                                    \
            value                                                                                            \
        }                                                                                                    \
    }

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    char fault[1024];
    int kernel_count;
    cl_kernel kernels[];
} HkOpenCl;

static inline int hk_opencl(HkLayer *layer, cl_int status, const char *what)
{
    HkOpenCl *cl = layer->device;
    if (status != CL_SUCCESS && !layer->fault)
        (void)snprintf(cl->fault, sizeof cl->fault, "OpenCL could not %s (error %d)", what, (int)status);
    return hk_layer_expect(layer, status == CL_SUCCESS, cl->fault);
}

static inline cl_device_id hk_opencl_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device;
    for (int is_any = 0; is_any < 2 && clGetPlatformIDs(16, platforms, &count) == CL_SUCCESS; is_any++)
        for (cl_uint k = 0; k < count && k < 16; k++)
            if (clGetDeviceIDs(platforms[k], is_any ? CL_DEVICE_TYPE_ALL : CL_DEVICE_TYPE_GPU, 1, &device,
                               NULL) == CL_SUCCESS)
                return device;
    return NULL;
}

/* Builds the program on the first call. */
static inline int hk_device_open(HkLayer *layer, const char *source, int kernel_count)
{
    if (layer->device)
        return !layer->fault;
    cl_device_id device = hk_opencl_device();
    HkOpenCl *cl = layer->device =
        device ? calloc(1, sizeof *cl + (size_t)kernel_count * sizeof(cl_kernel)) : NULL;
    if (!cl)
        return hk_layer_expect(layer, 0, "there is no OpenCL device; install a driver, such as PoCL");
    cl_int status;
    cl->kernel_count = kernel_count;
    cl->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        cl->queue = clCreateCommandQueue(cl->context, device, 0, &status);
    if (status == CL_SUCCESS)
        cl->program = clCreateProgramWithSource(cl->context, 1, &source, NULL, &status);
    return hk_opencl(layer, status, "open the device") &&
           hk_opencl(layer, clBuildProgram(cl->program, 1, &device, "-w", NULL, NULL),
                     "build the kernels; the device may lack double precision");
}

static inline void hk_device_close(HkLayer *layer)
{
    HkOpenCl *cl = layer->device;
    if (!cl)
        return;
    for (int k = 0; k < cl->kernel_count; k++)
        if (cl->kernels[k])
            clReleaseKernel(cl->kernels[k]);
    if (cl->program)
        clReleaseProgram(cl->program);
    if (cl->queue)
        clFinish(cl->queue), clReleaseCommandQueue(cl->queue);
    if (cl->context)
        clReleaseContext(cl->context);
    free(cl);
}

static inline void hk_launch(HkLayer *layer, int number, const char *name, int columns, int rows,
                             const HkArgument *arguments, int count)
{
    HkOpenCl *cl = layer->device;
    cl_int status = CL_SUCCESS;
    /* The driver picks a work-group that divides the range, so each row is rounded up. */
    size_t range[] = {((size_t)columns + 63) / 64 * 64, (size_t)rows};
    if (!cl->kernels[number])
        cl->kernels[number] = clCreateKernel(cl->program, name, &status);
    for (int k = 0; k < count && status == CL_SUCCESS; k++)
        status = clSetKernelArg(cl->kernels[number], (cl_uint)k, arguments[k].bytes, arguments[k].value);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(cl->queue, cl->kernels[number], 2, NULL, range, NULL, 0, NULL, NULL);
    hk_opencl(layer, status, "launch a kernel");
}

#define HK_QUEUE(layer) (((HkOpenCl *)(layer)->device)->queue)
#define hk_device_new(layer, bytes)                                                                          \
    clCreateBuffer(((HkOpenCl *)(layer)->device)->context, CL_MEM_READ_WRITE, bytes, NULL, NULL)
#define hk_device_free(memory) clReleaseMemObject(memory)
#define hk_device_write(layer, memory, host, bytes)                                                          \
    hk_opencl(layer, clEnqueueWriteBuffer(HK_QUEUE(layer), memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL),  \
              "copy a field in")
#define hk_device_read(layer, memory, host, bytes)                                                           \
    hk_opencl(layer, clEnqueueReadBuffer(HK_QUEUE(layer), memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL),   \
              "copy a field out")
