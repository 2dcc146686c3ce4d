/* Rows whose length is a power of two. */
enum { N = 256 };

void before(double a[N][N], double b[N][N])
{
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++)
            b[j][i] = a[i][j];
}

void after(double a[N][N + 8], double b[N][N])
{
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++)
            b[j][i] = a[i][j];
}
