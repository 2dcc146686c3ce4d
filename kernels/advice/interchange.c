/* A walk down the columns of a matrix. */
void before(int n, const double *a, const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += a[j * n + i] * x[j];
        y[i] = sum;
    }
}

void after(int n, const double *a, const double *x, double *y)
{
    for (int i = 0; i < n; i++)
        y[i] = 0;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            y[i] += a[j * n + i] * x[j];
}
