/* habakkuk-gpu-probe: measures the first visible GPU, and prints a raw record for `habakkuk machine --gpu`.
 */
#include "gpu/check.cuh"

#include <algorithm>
#include <math.h>

enum { SAMPLES = 7, CHAINS = 8, UNROLL = 8, BLOCK = 256, LAUNCHES = 1000, CHASES = 4096 };

static cudaDeviceProp device;
static double steadiness = 1;

/* The best of several runs, after one that warms up. The median shows whether others are using the GPU. */
template <typename Work> static double best_seconds(Work work)
{
    double seconds[SAMPLES];
    work();
    for (double &sample : seconds)
        sample = event_seconds(work);
    std::sort(seconds, seconds + SAMPLES);
    steadiness = std::min(steadiness, seconds[0] / seconds[SAMPLES / 2]);
    return seconds[0];
}

static void expect(bool is_right, const char *kernel)
{
    if (!is_right) {
        fprintf(stderr,
                "habakkuk: error: the GPU's %s kernel gave a wrong answer; check the GPU and its driver\n",
                kernel);
        exit(2);
    }
}

enum Op { ADD, MUL, FMA, DIV, SQRT, EXP, LOG, POW, TRIG, LIBM };
static const char *const op_names[] = {"add", "mul", "fma", "div",  "sqrt",
                                       "exp", "log", "pow", "trig", "libm"};

/* Each keeps an ordinary number ordinary, however often it is applied. */
template <Op op, typename Real> __host__ __device__ Real step(Real x, Real c)
{
    switch (op) {
    case ADD:
        return x + c;
    case MUL:
        return x * c;
    case FMA:
        return fma(x, c, c);
    case DIV:
        return c / x;
    case SQRT:
        return sqrt(x);
    case EXP:
        return exp(-x);
    case LOG:
        return log(fabs(x));
    case POW:
        return pow(x, x);
    case TRIG:
        return cos(x);
    default:
        return atan(x);
    }
}

template <Op op, typename Real, int chains>
__global__ void repeat(Real *out, long long *cycles, Real c, int rounds)
{
    const int unroll = op <= FMA ? 16 * UNROLL : 1;
    Real x[chains], sum = 0;
    for (int k = 0; k < chains; k++)
        x[k] = c * (k + 1 + threadIdx.x % 2) / 16;
    long long start = clock64();
#pragma unroll unroll
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int k = 0; k < chains; k++)
            x[k] = step<op>(x[k], c);
    for (int k = 0; k < chains; k++)
        sum += x[k];
    if (threadIdx.x == 0 && blockIdx.x == 0)
        *out = sum, *cycles = clock64() - start;
    else if (sum == -c)
        *out = sum;
}

template <typename T> static T fetch(const void *address)
{
    T value;
    CHECK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

template <Op op, typename Real> static void measure_op(long long *scratch)
{
    const Real c = (Real)0.9999;
    const int rounds = op <= FMA ? 2048 : 64, blocks = 64 * device.multiProcessorCount;
    Real *out = (Real *)(scratch + 1), right = 0;
    for (int k = 0; k < CHAINS; k++)
        right += step<op>(step<op>(c * (k + 1) / 16, c), c);
    repeat<op, Real, CHAINS><<<1, 1>>>(out, scratch, c, 2);
    expect(fabs(fetch<Real>(out) - right) < 1e-4, op_names[op]);
    double seconds =
        best_seconds([&] { repeat<op, Real, CHAINS><<<blocks, BLOCK>>>(out, scratch, c, rounds); });
    for (int run = 0; run < 2; run++)
        repeat<op, Real, CHAINS><<<1, 32>>>(out, scratch, c, 4096);
    double lone_cycles = fetch<long long>(scratch) / (4096.0 * CHAINS);
    for (int run = 0; run < 2; run++)
        repeat<op, Real, 1><<<1, 32>>>(out, scratch, c, 4096);
    printf("%s\n  {\"op\": \"%s\", \"type\": \"fp%d\", \"per_ns\": %.6g, \"lone_cycles\": %.4g, \"latency\": "
           "%.4g}",
           op == ADD && sizeof c == 8 ? "" : ",", op_names[op], 8 * (int)sizeof c,
           1e-9 * blocks * BLOCK * CHAINS * rounds / seconds, lone_cycles,
           fetch<long long>(scratch) / 4096.0);
}

template <Op... ops> static void measure_ops(long long *scratch)
{
    (measure_op<ops, double>(scratch), ...);
    (measure_op<ops, float>(scratch), ...);
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}

__global__ void fill(uint4 *to, size_t count)
{
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < count;
         i += (size_t)gridDim.x * blockDim.x)
        to[i] = make_uint4((unsigned)i, 1, 2, (unsigned)i);
}

__global__ void copy(uint4 *to, const uint4 *from, size_t count)
{
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < count;
         i += (size_t)gridDim.x * blockDim.x)
        to[i] = from[i];
}

/* Block b reads `rounds` tiles from tile b * rounds on, wrapping at `tiles`. In what `fill` wrote, the words
 * of an element cancel but for a 3. */
template <bool skips_l1>
__global__ void read_tiles(const uint4 *from, unsigned tiles, unsigned rounds, unsigned *wrong)
{
    unsigned sum = 0;
    for (unsigned round = 0, tile = blockIdx.x * rounds % tiles; round < rounds;
         round++, tile = tile + 1 == tiles ? 0 : tile + 1) {
        const uint4 *own = from + (size_t)tile * BLOCK * UNROLL + threadIdx.x;
#pragma unroll
        for (int k = 0; k < UNROLL; k++) {
            uint4 v = skips_l1 ? __ldcg(own + k * BLOCK) : __ldca(own + k * BLOCK);
            sum += v.x ^ v.y ^ v.z ^ v.w;
        }
    }
    if (sum != 3 * UNROLL * rounds)
        *wrong = 1;
}

static const size_t tile_bytes = sizeof(uint4) * BLOCK * UNROLL;

template <bool skips_l1>
static double read_gbps(const uint4 *from, size_t bytes, unsigned blocks, unsigned rounds, long long *scratch)
{
    CHECK(cudaMemset(scratch, 0, sizeof *scratch));
    double seconds = best_seconds([&] {
        read_tiles<skips_l1><<<blocks, BLOCK>>>(from, bytes / tile_bytes, rounds, (unsigned *)scratch);
    });
    expect(fetch<unsigned>(scratch) == 0, "load");
    return 1e-9 * blocks * rounds * tile_bytes / seconds;
}

static void measure_bandwidth(uint4 *a, uint4 *b, size_t bytes, long long *scratch)
{
    size_t count = bytes / sizeof *a;
    unsigned many = 64 * device.multiProcessorCount;
    double l2 = 0, stores = 0, copies = 0;
    for (unsigned blocks : {many, (unsigned)(count / BLOCK / 4), (unsigned)(count / BLOCK)}) {
        stores = std::max(stores, 1e-9 * bytes / best_seconds([&] { fill<<<blocks, BLOCK>>>(a, count); }));
        copies = std::max(copies, 2e-9 * bytes / best_seconds([&] { copy<<<blocks, BLOCK>>>(b, a, count); }));
    }
    for (int part : {2, 4, 8})
        l2 = std::max(l2, read_gbps<true>(a, device.l2CacheSize / part, many, 37, scratch));
    printf(" \"gbps\": {\"L1\": %.6g, \"L2\": %.6g, \"store\": %.6g, \"copy\": %.6g",
           read_gbps<false>(a, tile_bytes, many, 256, scratch), l2, stores, copies);
    printf(", \"load\": %.6g", read_gbps<true>(b, bytes, bytes / tile_bytes, 1, scratch));
    printf(", \"cudaMemcpy\": %.6g},\n", 2e-9 * bytes / best_seconds([&] {
                                             CHECK(cudaMemcpyAsync(b, a, bytes, cudaMemcpyDeviceToDevice));
                                         }));
}

__global__ void link_ring(void **ring, unsigned links, unsigned stride)
{
    for (unsigned i = threadIdx.x; i < links; i += blockDim.x)
        ring[(size_t)i * stride] = ring + (size_t)((i + 1) % links) * stride;
}

__global__ void chase(void **at, long long *cycles)
{
    long long start = clock64();
#pragma unroll 16
    for (int i = 0; i < CHASES; i++)
        at = (void **)__ldca((unsigned long long *)at);
    *cycles = at ? clock64() - start : 0;
}

/* Each walk starts with L1 empty. The first brings the ring into L2, where it stays for the second unless
 * `evicted_bytes` are written in between. */
static double load_latency(uint4 *a, unsigned links, uint4 *b, size_t evicted_bytes, long long *scratch)
{
    link_ring<<<1, BLOCK>>>((void **)a, links, 1152 / sizeof(void *));
    chase<<<1, 1>>>((void **)a, scratch);
    fill<<<1024, BLOCK>>>(b, evicted_bytes / sizeof *b);
    chase<<<1, 1>>>((void **)a, scratch);
    return (double)fetch<long long>(scratch) / CHASES;
}

/* Neighbouring threads store `stride` words apart. */
__global__ void mark(double *to, unsigned stride, unsigned words)
{
    unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) % words, rows = words / stride;
    to[i % rows * stride + i / rows] = 1;
}

/* Cycles of a multiprocessor for each block of stores that stay in L2. */
static double block_cycles(uint4 *a, unsigned stride, int shared_bytes, double ghz)
{
    const int each = 1024;
    CHECK(cudaFuncSetAttribute(mark, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    return 1e9 * ghz / each * best_seconds([&] {
               mark<<<each * device.multiProcessorCount, BLOCK, shared_bytes>>>((double *)a, stride, 1 << 17);
           });
}

__global__ void nothing(void)
{
}

static void measure_launches(void)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t launches;
    CHECK(cudaStreamCreate(&stream));
    auto launch_many = [&] {
        for (int i = 0; i < LAUNCHES; i++)
            nothing<<<1, 32, 0, stream>>>();
    };
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_many();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&launches, graph));
    double in_graph = best_seconds([&] { CHECK(cudaGraphLaunch(launches, stream)); }), before = steadiness;
    double in_stream = best_seconds(launch_many), awaited = best_seconds([&] {
                                                      for (int i = 0; i < LAUNCHES; i++) {
                                                          nothing<<<1, 32, 0, stream>>>();
                                                          CHECK(cudaStreamSynchronize(stream));
                                                      }
                                                  });
    steadiness = before; /* these two vary with the host, not with the GPU */
    printf(" \"launch_seconds\": {\"graph\": %.4g, \"stream\": %.4g, \"awaited\": %.4g},\n",
           in_graph / LAUNCHES, in_stream / LAUNCHES, awaited / LAUNCHES);
}

int main(void)
{
    size_t free_bytes, all_bytes;
    long long *scratch;
    uint4 *a, *b;
    int clock_khz;
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaDeviceGetAttribute(&clock_khz, cudaDevAttrClockRate, 0));
    CHECK(cudaMemGetInfo(&free_bytes, &all_bytes));
    size_t bytes = std::min(free_bytes / 3, (size_t)4 << 30) / tile_bytes * tile_bytes;
    CHECK(bytes < 8 * (size_t)device.l2CacheSize ? cudaErrorMemoryAllocation
                                                 : cudaMalloc(&scratch, 2 * sizeof *scratch));
    CHECK(cudaMalloc(&a, bytes));
    CHECK(cudaMalloc(&b, bytes));
    printf("{\"record\": \"gpu machine\", \"format\": 1, \"device\": \"%s\", \"compute_capability\": "
           "\"%d.%d\", \"l2_bytes\": %d,\n"
           " \"gpu\": {\"multiprocessors\": %d, \"most_threads\": %d, \"most_blocks\": %d, \"registers\": "
           "%d, \"shared_bytes\": %zu, "
           "\"reserved_shared_bytes\": %zu},\n",
           device.name, device.major, device.minor, device.l2CacheSize, device.multiProcessorCount,
           device.maxThreadsPerMultiProcessor, device.maxBlocksPerMultiProcessor,
           device.regsPerMultiprocessor, device.sharedMemPerMultiprocessor, device.reservedSharedMemPerBlock);
    double ghz = 1e-9 * 5e7 / best_seconds([] { spin<<<1, 1>>>(50000000); });
    printf(" \"clock_ghz\": %.4g, \"rated_ghz\": %.4g,\n", ghz, clock_khz * 1e-6);
    printf(" \"cycles\": {\"lone_block\": %.4g", block_cycles(a, 1, (int)device.sharedMemPerBlockOptin, ghz));
    printf(", \"block\": %.4g", block_cycles(a, 1, 0, ghz));
    printf(", \"scattered_store\": %.4g},\n", block_cycles(a, 256, 0, ghz) / BLOCK);
    measure_bandwidth(a, b, bytes, scratch);
    printf(" \"load_latency\": {\"L1\": %.4g", load_latency(a, 4, b, 0, scratch));
    printf(", \"L2\": %.4g", load_latency(a, CHASES, b, 0, scratch));
    printf(", \"memory\": %.4g},\n", load_latency(a, CHASES, b, bytes, scratch));
    measure_launches();
    printf(" \"operations\": [");
    measure_ops<ADD, MUL, FMA, DIV, SQRT, EXP, LOG, POW, TRIG, LIBM>(scratch);
    printf("],\n \"steadiness\": %.4g}\n", steadiness);
    return 0;
}
