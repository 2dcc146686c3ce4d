/* Loops on an unstructured mesh. */

void edge_gradient(long n, const int *left, const int *right, const double *by_length, const double *cells,
                   double *restrict edges)
{
    for (long e = 0; e < n; e++)
        edges[e] = (cells[right[e]] - cells[left[e]]) * by_length[e];
}

void remap(long n, const int *from, const float *weight, const float *source, float *restrict target)
{
    for (long i = 0; i < n; i++)
        target[i] = weight[i] * source[from[i]];
}
