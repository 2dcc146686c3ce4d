/* Constants that make arithmetic on floats double. */
void before(int n, const float *restrict x, float *restrict y)
{
    for (int i = 0; i < n; i++)
        y[i] = (float)((0.3 * x[i] + 0.1) / (x[i] + 1.7));
}

void after(int n, const float *restrict x, float *restrict y)
{
    for (int i = 0; i < n; i++)
        y[i] = (0.3F * x[i] + 0.1F) / (x[i] + 1.7F);
}
