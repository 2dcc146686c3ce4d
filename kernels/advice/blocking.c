/* A stencil whose planes are too large for the last cache. */
void before(int n, int planes, const double (*restrict a)[n][n], double (*restrict b)[n][n])
{
    for (int k = 1; k < planes - 1; k++)
        for (int j = 1; j < n - 1; j++)
            for (int i = 1; i < n - 1; i++)
                b[k][j][i] =
                    a[k - 1][j][i] + a[k + 1][j][i] + a[k][j - 1][i] + a[k][j + 1][i] - 4 * a[k][j][i];
}

void after(int n, int planes, const double (*restrict a)[n][n], double (*restrict b)[n][n])
{
    for (int block = 1; block < n - 1; block += 128)
        for (int k = 1; k < planes - 1; k++)
            for (int j = block; j < block + 128 && j < n - 1; j++)
                for (int i = 1; i < n - 1; i++)
                    b[k][j][i] =
                        a[k - 1][j][i] + a[k + 1][j][i] + a[k][j - 1][i] + a[k][j + 1][i] - 4 * a[k][j][i];
}
