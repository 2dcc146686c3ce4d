"""Two small codes, and edits to them: each is a list of texts and their replacements. In a regression, `@` marks the
line to blame, and the words are what the report must say of it."""

C = """\
#include <math.h>

void smooth(int nx, int ny, double a[restrict ny][nx], double b[restrict ny][nx], double c[restrict ny][nx])
{
#pragma omp parallel for
    for (int j = 1; j < ny - 1; j++)
        for (int i = 1; i < nx - 1; i++) {
            double across = a[j][i - 1] + a[j][i + 1];
            double along = a[j - 1][i] + a[j + 1][i];
            b[j][i] = 0.25 * (across + along);
        }
}

void advance(long n, double dt, double *restrict x, double *restrict v, const double *f, const int *map)
{
    for (long i = 0; i < n; i++)
        v[i] += dt * f[i];
    for (long i = 0; i < n; i++)
        x[i] += dt * v[i];
}

void state(long n, float *restrict p, const float *rho, const float *e)
{
    for (long i = 0; i < n; i++) {
        float heat = 0.4f * e[i];
        float square = rho[i] * rho[i];
        p[i] = heat * rho[i] + square;
    }
}

double norm(long n, const double *x)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (long k = 0; k < n; k++)
        sum += x[k] * x[k];
    return sum;
}

void multiply(int n, double a[restrict n][n], double b[restrict n][n], double c[restrict n][n])
{
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i][j] += a[i][k] * b[k][j];
}
"""

FORTRAN = """\
module ocean
  implicit none
  integer, parameter :: wp = kind(1d0)
contains
  subroutine momentum(nx, ny, dt, rdx, u, h, depth, work)
    integer, intent(in) :: nx, ny
    real(wp), intent(in) :: dt, rdx, h(nx, ny), depth(nx, ny)
    real(wp), intent(inout) :: u(nx, ny), work(nx, ny)
    real(wp) :: slope, drag
    integer :: i, j, pass
    do j = 2, ny - 1
      do i = 2, nx - 1
        slope = (h(i + 1, j) - h(i, j)) * rdx
        drag = 0.01_wp * u(i, j)
        u(i, j) = u(i, j) - dt * (slope + drag)
      end do
    end do
  end subroutine

  subroutine advect(n, forward, q, flux, c)
    integer, intent(in) :: n
    logical, intent(in) :: forward
    real(wp), intent(in) :: q(n), c(n)
    real(wp), intent(out) :: flux(n)
    integer :: i
    if (forward) then
      do i = 2, n
        flux(i) = sqrt(c(i)) * q(i - 1) / (1 + q(i))
      end do
    else
      do i = 2, n
        flux(i) = c(i) * q(i)
      end do
    end if
  end subroutine

  subroutine relax(n, implicit, t, s, source)
    integer, intent(in) :: n
    logical, intent(in) :: implicit
    real(wp), intent(in) :: source(n)
    real(wp), intent(inout) :: t(n), s(n)
    integer :: k
    do k = 1, n
      t(k) = t(k) + source(k)
      s(k) = s(k) * t(k)
      if (implicit) s(k) = s(k) * 0.9_wp
    end do
  end subroutine
end module
"""

V_LOOP = "    for (long i = 0; i < n; i++)\n        v[i] += dt * f[i];\n"
X_LOOP = "    for (long i = 0; i < n; i++)\n        x[i] += dt * v[i];\n"
J_I = "    do j = 2, ny - 1\n      do i = 2, nx - 1\n"
RELAX = "      t(k) = t(k) + source(k)\n      s(k) = s(k) * t(k)\n      if (implicit) s(k) = s(k) * 0.9_wp\n"

REGRESSIONS = {
    "divide": (C, "+1 divide", ["along = a[j - 1][i] + a[j + 1][i];", "along = a[j - 1][i] / a[j + 1][i];@"]),
    "square root": (C, "+1 square root", ["0.4f * e[i];", "0.4f * sqrtf(e[i]);@"]),
    "pow": (C, "+1 call to pow", ["rho[i] * rho[i];", "powf(rho[i], 2.1f);@"]),
    "new stream": (C, "+8 B from memory", ["a[j][i + 1];", "c[j][i + 1];@"]),
    "transposed store": (
        C,
        "b[i][j] is now strided",
        ["b[j][i] = 0.25 * (across + along);", "b[i][j] = 0.25 * (across + along);@"],
    ),
    "stride of two": (C, "f[2*i] is now strided", ["dt * f[i];", "dt * f[2 * i];@"]),
    "gather": (C, "is now a gather", ["dt * v[i];", "dt * v[map[i]];@"]),
    "double constant": (C, "double precision", ["0.4f * e[i];", "0.4 * e[i];@"]),
    "lost restrict": (
        C,
        "no longer proved parallel",
        ["float *restrict p", "float *p", "i++) {\n        float", "i++) {@\n        float"],
    ),
    "lost threads": (C, "no longer shared", ["#pragma omp parallel for\n", "", "ny - 1; j++)", "ny - 1; j++)@"]),
    "ordered sum": (
        C,
        "no longer vectorises",
        ["#pragma omp simd reduction(+ : sum)\n", "", "k++)\n        sum", "k++)@\n        sum"],
    ),
    "wider stencil": (C, "+2 adds", ["a[j + 1][i];", "a[j + 1][i] + a[j - 1][i - 1] + a[j + 1][i + 1];@"]),
    "extra pass": (
        C,
        "at model.c",
        [X_LOOP, X_LOOP + "    for (long i = 0; i < n; i++)@\n        v[i] = fmin(v[i], 9);\n"],
    ),
    "integer divide": (C, "+1 integer divide", ["dt * f[i];", "dt * f[(i + 1) % n];@"]),
    "exponential": (FORTRAN, "+1 exponential", ["0.01_wp * u(i, j)", "0.01_wp * exp(u(i, j))@"]),
    "loops swapped": (FORTRAN, "j is now inside", [J_I, "    do i = 2, nx - 1\n      do j = 2, ny - 1@\n"]),
    "recurrence": (FORTRAN, "no longer parallel", ["0.01_wp * u(i, j)", "0.01_wp * u(i - 1, j)@"]),
    "rows in order": (FORTRAN, "no longer parallel", ["0.01_wp * u(i, j)", "0.01_wp * u(i, j - 1)@"]),
    "stored temporary": (FORTRAN, "new stream work", ["        drag =", "        work(i, j) = slope@\n        drag ="]),
    "repeated sweep": (
        FORTRAN,
        "3 times the iterations",
        [J_I, "    do pass = 1, 3@\n" + J_I, "drag)\n", "drag)\n    end do\n"],
    ),
    "lighter arm": (FORTRAN, "+1 divide", ["c(i) * q(i)\n", "q(i) / c(i)@\n"]),
    "fission": (
        FORTRAN,
        "another pass",
        [
            "    do k = 1, n\n      t(k) = t(k) + source(k)\n",
            "    do k = 1, n@\n      t(k) = t(k) + source(k)\n    end do\n    do k = 1, n\n",
        ],
    ),
    "invariant that varies": (FORTRAN, "+1 logarithm", ["* 0.9_wp", "* log(real(k, wp))@"]),
    "longer loop": (FORTRAN, "2 times the iterations", ["do k = 1, n", "do k = 1, 2 * n@"]),
}

HARMLESS = {
    "lines moved": (C, ["#include <math.h>\n", "/* A model.\n */\n#include <math.h>\n\n\n"]),
    "variables renamed": (
        C,
        ["across", "x_sum", "rho", "density", "nx", "columns", "[k]", "[m]", "k = 0; k < n; k++", "m = 0; m < n; m++"],
    ),
    "function renamed": (C, ["void smooth", "void relax_once"]),
    "function added": (
        C,
        ["void advance", "void clear(long n, double *z)\n{\n    while (n--)\n        z[n] = 0;\n}\nvoid advance"],
    ),
    "edge loop added": (
        C,
        [
            "#pragma omp parallel for\n",
            "    for (int i = 0; i < nx; i++)\n        b[0][i] = a[0][i] / 3;\n#pragma omp parallel for\n",
        ],
    ),
    "loops fused": (
        C,
        [
            V_LOOP + X_LOOP,
            "    for (long i = 0; i < n; i++) {\n        v[i] += dt * f[i];\n        x[i] += dt * v[i];\n    }\n",
        ],
    ),
    "unrolled with a remainder": (
        C,
        [
            V_LOOP,
            "    long i = 0;\n    for (; i + 3 < n; i += 4) {\n"
            + "".join(f"        v[i + {k}] += dt * f[i + {k}];\n" for k in range(4))
            + "    }\n    for (; i < n; i++)\n        v[i] += dt * f[i];\n",
        ],
    ),
    "unrolled and jammed": (
        C,
        [
            "k < n; k++)\n            for",
            "k < n; k += 2)\n            for",
            "a[i][k] * b[k][j];",
            "a[i][k] * b[k][j] + a[i][k + 1] * b[k + 1][j];",
        ],
    ),
    "operands swapped": (C, ["0.25 * (across + along)", "(along + across) * 0.25"]),
    "temporary removed": (C, ["        float square = rho[i] * rho[i];\n", "", "+ square", "+ rho[i] * rho[i]"]),
    "helper extracted": (
        C,
        [
            "void smooth",
            "static double mean(double p, double q) { return 0.25 * (p + q); }\nvoid smooth",
            "0.25 * (across + along)",
            "mean(across, along)",
        ],
    ),
    "loop moved to a helper": (
        C,
        [
            X_LOOP,
            "    drift(n, dt, x, v);\n",
            "void advance",
            "static void drift(long n, double dt, double *restrict x, const double *v)\n{\n"
            + X_LOOP
            + "}\nvoid advance",
        ],
    ),
    "pointers for subscripts": (
        C,
        [X_LOOP, "    for (double *end = x + n; x < end; x++, v++)\n        *x += dt * *v;\n"],
    ),
    "while for for": (
        C,
        [X_LOOP, "    long i = 0;\n    while (i < n) {\n        x[i] += dt * v[i];\n        i++;\n    }\n"],
    ),
    "invariant in the loop": (C, ["dt * f[i]", "(dt / 3) * f[i]"]),
    "guard added": (C, ["    double sum = 0;\n", "    double sum = 0;\n    if (!x || n < 1)\n        return 0;\n"]),
    "upper case": (FORTRAN, [FORTRAN, FORTRAN.upper().replace("\n", "\r\n")]),
    "array syntax": (
        FORTRAN,
        ["      do i = 2, n\n        flux(i) = c(i) * q(i)\n      end do\n", "      flux(2:n) = c(2:n) * q(2:n)\n"],
    ),
    "do concurrent": (FORTRAN, ["do k = 1, n", "do concurrent (k = 1:n)"]),
    "loop reversed": (FORTRAN, ["do k = 1, n", "do k = n, 1, -1"]),
    "unswitched": (
        FORTRAN,
        [
            "    do k = 1, n\n" + RELAX + "    end do\n",
            "    if (implicit) then\n    do k = 1, n\n"
            + RELAX.replace("if (implicit) ", "")
            + "    end do\n    else\n    do k = 1, n\n"
            + RELAX.split("      if")[0]
            + "    end do\n    end if\n",
        ],
    ),
    "unrolled by two": (
        FORTRAN,
        [
            "    do k = 1, n\n" + RELAX,
            "    do k = 1, n - 1, 2\n"
            + RELAX
            + RELAX.replace("(k)", "(k + 1)")
            + "    end do\n    do k = n - mod(n, 2) + 1, n\n"
            + RELAX,
        ],
    ),
    "continued lines": (FORTRAN, ["dt * (slope + drag)", "dt * & ! the tendency\n          (slope + drag)"]),
    "constant changed": (FORTRAN, ["0.01_wp", "0.015_wp"]),
    "power of two divisor": (FORTRAN, ["* 0.9_wp", "/ 2"]),
    "arms swapped": (
        FORTRAN,
        [
            "if (forward)",
            "if (.not. forward)",
            "sqrt(c(i)) * q(i - 1) / (1 + q(i))",
            "?",
            "c(i) * q(i)",
            "sqrt(c(i)) * q(i - 1) / (1 + q(i))",
            "?",
            "c(i) * q(i)",
        ],
    ),
}


def edited(text, changes):
    """The new text, and the line that it marks."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text.replace("@", ""), text[: text.find("@")].count("\n") + 1
