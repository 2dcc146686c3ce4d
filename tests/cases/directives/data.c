double table[9000];
struct field { double *values; };

void sections(int n, int m, double *restrict a, const double *restrict b, double c[restrict n][m], const int *restrict to, struct field *f)
{
    for (int i = 1; i < n - 1; i++) // => acc parallel loop copyin(b[0:n], table) copy(a[1:n-2])
        a[i] = b[i - 1] + b[i + 1] + table[i];
    table[0] = 0;
    for (int j = 0; j < n; j++) // => acc parallel loop collapse(2) copyin(b[0:n*m]) copy(c[0:n])
        for (int i = 0; i < m; i++) // left: inside
            c[j][i] = b[j * m + i];
    for (int i = 0; i < n; i++) // left: no data clause can name b
        a[i] = b[to[i]];
    for (int i = 0; i < n; i++) // left: no data clause can name b
        a[i] = i > 0 ? b[i - 1] : 0;
    for (int i = 0; i < n; i++) // left: no data clause can name f
        a[i] = f->values[i];
}
