/* gpu-kernels [SIZE [LAUNCHES [SHARED_BYTES]]]: runs each kernel on a SIZE by SIZE grid, checks the answers,
 * and prints the seconds of a launch by CUDA events. Unused shared memory lowers the occupancy. */
#include "../../probes/gpu/check.cuh"
#include "classic.cu"
#include "nemolite2d.cu"

#include <math.h>
#include <vector>

enum { UNTIMED = 4 };
static int size, launches, shared_bytes;

template <typename T> static T *new_field(T value)
{
    std::vector<T> values((size_t)size * size, value);
    T *field;
    CHECK(cudaMalloc(&field, values.size() * sizeof value));
    CHECK(cudaMemcpy(field, values.data(), values.size() * sizeof value, cudaMemcpyHostToDevice));
    return field;
}

template <typename T> static void expect(const char *name, const T *element, double right)
{
    T value;
    CHECK(cudaMemcpy(&value, element, sizeof value, cudaMemcpyDeviceToHost));
    if (!(fabs(value - right) <= 1e-9 * fabs(right))) {
        fprintf(stderr, "%s: error: it gave %.17g, not %.17g\n", name, (double)value, right);
        exit(1);
    }
}

/* The first launches are left out of the time: one loads the code, and a profiler samples others. */
template <typename... Parameters, typename... Arguments>
static void run(const char *name, void (*kernel)(Parameters...), dim3 threads, Arguments... arguments)
{
    dim3 block = threads.y > 1 ? dim3(32, 8) : dim3(256),
         grid((threads.x + block.x - 1) / block.x, (threads.y + block.y - 1) / block.y);
    auto launch = [&](int count) {
        for (int i = 0; i < count; i++)
            kernel<<<grid, block, shared_bytes>>>(arguments...);
    };
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    launch(UNTIMED);
    printf("%s %.6g\n", name, event_seconds([&] { launch(launches); }) / launches);
}

static void run_classics(void)
{
    int n = size, side = n < 1024 ? n : 1024, inner = n + 1;
    double *a = new_field(0.0), *b = new_field(1.5), *c = new_field(2.0);
    float *x = new_field(0.0f), *y = new_field(0.5f), *z = new_field(4.0f);
    run("triad", triad, n * n, n * n, a, b, c, 3.0);
    expect("triad", a + inner, 7.5);
    run("stencil", stencil, dim3(n, n), n, a, b);
    expect("stencil", a + inner, 1.5);
    run("transpose", transpose, dim3(n, n), n, a, c);
    expect("transpose", a + inner, 2);
    run("heron", heron, n * n, n * n, a, 32);
    expect("heron", a + inner, sqrt(4.0 + UNTIMED + launches));
    run("product", product, dim3(side, side), side, x, y, z);
    expect("product", x, 2.0 * side);
}

/* A uniform current on the equator keeps its height, and only friction slows it. */
static void run_nemolite2d(void)
{
    auto f = new_field<double>;
    Grid grid = {new_field(1), f(1e3), f(1e3), f(1e3), f(1e3), f(1e3), NULL, f(1e6),
                 f(1e6),       NULL,   f(100), f(100), f(100), f(0),   NULL, size};
    Physics physics = {20, 9.80665, 7.292116e-5, 0.1, 0.00015};
    State now = {f(0.3), f(0.2), f(0.1), f(0.1), f(0.1)}, next = {f(0), f(0), f(0), f(0.1), NULL};
    run("step_continuity", step_continuity, dim3(size, size), size, grid, physics, now, next);
    expect("step_continuity", next.height_t + size + 1, 0.1);
    run("step_momentum", step_momentum, dim3(size, size), size, grid, physics, now, next);
    expect("step_momentum", next.u + size + 1, 0.3 / (1 + physics.bottom_friction * physics.dt));
}

int main(int argc, char **argv)
{
    size = argc > 1 ? atoi(argv[1]) : 4096, launches = argc > 2 ? atoi(argv[2]) : 50,
    shared_bytes = argc > 3 ? atoi(argv[3]) : 0;
    if (size < 4 || size > 32768 || launches < 1 || shared_bytes < 0) {
        fputs("usage: gpu-kernels [SIZE, from 4 to 32768 [LAUNCHES [SHARED_BYTES]]]\n", stderr);
        return 2;
    }
    run_classics();
    run_nemolite2d();
    return 0;
}
