/* The value of each number, as a function of its node and its index alone. */
#include "driver.h"

#include <math.h>
#include <string.h>

enum { PATCH_ELEMENTS = 32, SHORTEST_WAVE = 1009 };
/* The first schemes for reals. Each later one gives every array a magnitude of its own. */
enum { SMOOTH, ROUGH, DOMINANT, NEARLY_UNIFORM };

/* In [0, 1), from the finaliser of SplitMix64. */
static double noise(int node, int64_t index)
{
    uint64_t bits = ((uint64_t)index + ((uint64_t)node << 44) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

static int64_t below(int64_t value, int64_t modulus)
{
    return modulus ? (value % modulus + modulus) % modulus : value;
}

static double by_rule(int node, int64_t index)
{
    const HkFill *fill = &hk_nodes[node].fill;
    switch (fill->kind) {
    case HK_FILL_RANDOM:
        return hk_nodes[node].kind == HK_NODE_INT
                   ? fill->low + floor((fill->high - fill->low + 1) * noise(node, index))
                   : fill->low + (fill->high - fill->low) * noise(node, index);
    case HK_FILL_PATCHES:
        return noise(node, index / PATCH_ELEMENTS) < fill->high;
    case HK_FILL_STEPS:
        return fill->low + (double)(fill->step * below(index / fill->divisor, fill->modulus));
    case HK_FILL_BAND:
        return fill->low + (double)below(index / fill->divisor + index % fill->divisor, fill->modulus);
    default:
        return fill->low;
    }
}

/* Smooth fields make branches as easy to predict as a real model's are. Factorisations need rough ones, or a
 * dominant diagonal, and time steps need to be small. */
static double by_scheme(int node, int scheme, int64_t index, double magnitude)
{
    const HkPlanNode *number = &hk_nodes[node];
    int64_t diagonal = number->fill.diagonal;
    if (scheme == SMOOTH) {
        double phase = (double)index / (SHORTEST_WAVE + 74 * node) + 0.37 * (node + 1);
        return 0.5 + 0.9 * fabs(fabs(phase - (double)(int64_t)phase) - 0.5) + 1e-9;
    }
    double rough = noise(node, index);
    if (scheme == DOMINANT && diagonal && index % diagonal != 0)
        return (1 + rough) / (8 * (double)diagonal);
    return scheme <= DOMINANT ? 0.5 + 0.5 * rough : magnitude * (1 + 1e-3 * rough);
}

static double magnitude_of(int node, int scheme)
{
    if (scheme <= NEARLY_UNIFORM)
        return hk_nodes[node].instances == 1 ? 1e-3 : 1;
    return pow(10, 4 * noise(node, -scheme) - 2);
}

static void store(const HkPlanNode *number, size_t bytes, char *address, double value)
{
    if (number->kind == HK_NODE_INT) {
        __extension__ __int128 integer = (int64_t)value;
        memcpy(address, &integer, bytes); /* little-endian */
    } else if (bytes == sizeof(double)) {
        memcpy(address, &value, sizeof value);
    } else if (bytes == sizeof(float)) {
        memcpy(address, &(float){(float)value}, sizeof(float));
    } else {
        memcpy(address, &(long double){value}, sizeof(long double));
    }
}

void hk_fill_run(int node, int scheme, char *address, int64_t index, int64_t count)
{
    const HkPlanNode *number = &hk_nodes[node];
    size_t bytes = (size_t)number->size_bytes >> number->is_complex;
    double magnitude = magnitude_of(node, scheme);
    bool is_free = number->fill.kind == HK_FILL_ANY;
    for (int64_t i = index; i < index + count; i++, address += number->size_bytes) {
        double value = is_free ? by_scheme(node, scheme, i, magnitude) : by_rule(node, i);
        store(number, bytes, address, value);
        if (number->is_complex)
            store(number, bytes, address + bytes, is_free ? value / 16 : 0);
    }
}
