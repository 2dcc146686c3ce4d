// C23, which GCC reads by default, needs no flag.
// @run --set n=100
constexpr double half = 0.5;

// @ damp flops=1 iterations=100
void damp(int n, double *restrict a, bool is_on)
{
    if (a == nullptr || !is_on)
        return;
    for (auto i = 0; i < n; i++)
        a[i] *= half * 4'000;
}
