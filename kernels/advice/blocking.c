/* A transpose whose columns are too long for the first cache. */
void before(int n, const double *a, double *b)
{
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            b[j * n + i] = a[i * n + j];
}

void after(int n, const double *a, double *b)
{
    for (int block = 0; block < n; block += 128)
        for (int j = 0; j < n; j++)
            for (int i = block; i < (block + 128 < n ? block + 128 : n); i++)
                b[j * n + i] = a[i * n + j];
}
