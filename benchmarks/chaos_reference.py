"""The largest Lyapunov exponent by a method that shares nothing with symlax. It needs gcc.

sympy differentiates the rates and prints them as C. Dormand and Prince's pair of orders 5 and 4
follows eight orbits side by side, each with its own step and one tangent vector. Jumps in the
rates are rounded off, so the vector needs no rule for crossing them.
"""

import ctypes
import subprocess
import tempfile
from functools import partial, reduce
from pathlib import Path

import numpy as np
import sympy as sp
from scipy.integrate import RK45
from sympy.codegen.rewriting import create_expand_pow_optimization

ORBITS, TOLERANCE, JUMP_WIDTH = 8, 1e-9, 1e-5
GCC = "gcc -O3 -march=native -mprefer-vector-width=512 -fopenmp-simd -fno-math-errno"
GCC += " -fno-trapping-math -fno-builtin-sin -fno-builtin-cos -shared -fPIC -xc -"

HEAD = """
#include <math.h>
#define EACH _Pragma("omp simd") for (int o = 0; o < ORBITS; o++)
#define fmin(a, b) ((a) < (b) ? (a) : (b))
#define fmax(a, b) ((a) > (b) ? (a) : (b))
typedef double Row __attribute__((vector_size(8 * ORBITS), aligned(8)));
/* These have vector versions in the C library. */
__attribute__((const, simd("notinbranch"))) double sin(double), cos(double), exp(double),
    log(double), tanh(double), sinh(double), cosh(double), pow(double, double);
"""

FOLLOW = """
/* Add the logarithm of each vector's growth, which is NaN once its orbit has run away. */
void follow(Row *y, double *growth, double start, double end, double size) {
    Row k[7][2 * N], next[2 * N], zero = {0}, t = zero + start, h = zero + 1e-9 * (end - start);
    rates(t, y, k[0]);
    for (int running = 1; running;) {
        EACH h[o] = growth[o] == growth[o] ? fmin(h[o], end - t[o]) : 0;
        _Pragma("GCC unroll 6") for (int s = 1; s < 7; s++) {
            for (int i = 0; i < 2 * N; i++) {
                Row slope = zero;
                for (int j = 0; j < s; j++) slope += A[s][j] * k[j][i];
                next[i] = y[i] + h * slope;
            }
            rates(t + C[s] * h, next, k[s]);
        }
        Row error = zero, square = zero, reach = zero, scale, inverse;
        for (int i = 0; i < 2 * N; i++) {
            Row slope = zero;
            for (int j = 0; j < 7; j++) slope += E[j] * k[j][i];
            /* An angle that has made many turns is allowed no more error for that. */
            EACH scale[o] = i < N ? fmin(fabs(y[i][o]) + 1e-3 * size, size) : 100;
            slope *= h / (TOLERANCE * scale);
            error += slope * slope;
        }
        for (int i = 0; i < N; i++) reach += y[i] * y[i], square += next[N + i] * next[N + i];
        EACH inverse[o] = 1 / sqrt(square[o]);
        for (int i = 0; i < N; i++) next[N + i] *= inverse, k[6][N + i] *= inverse;
        for (int i = 0; i < 2 * N; i++) EACH {
            y[i][o] = error[o] <= 1 ? next[i][o] : y[i][o];
            k[0][i][o] = error[o] <= 1 ? k[6][i][o] : k[0][i][o];
        }
        running = 0;
        EACH {
            double gain = -log(inverse[o]), factor = 0.8 * pow(error[o] + 1e-30, -0.1);
            growth[o] += error[o] <= 1 ? gain : 0;
            t[o] += error[o] <= 1 ? h[o] : 0;
            h[o] *= fmin(fmax(factor, 0.2), 4);
        }
        for (int o = 0; o < ORBITS; o++) {
            int is_early = t[o] < end, is_stuck = is_early && t[o] + h[o] == t[o];
            double far = 1e4 * size + 100 * t[o];
            if (is_stuck || reach[o] > far * far) growth[o] = NAN;
            running |= is_early && growth[o] == growth[o];
        }
    }
}
"""


def rounded(rate):
    """Without jumps. Kinks stay, for a short step passes them."""

    def extreme(sign, *values):
        return reduce(lambda a, b: (a + b + sign * sp.Abs(a - b, evaluate=False)) / 2, values)

    rate = rate.replace(sp.Min, partial(extreme, -1)).replace(sp.Max, partial(extreme, 1))
    rate = rate.replace(sp.Heaviside, lambda u, *_: (1 + sp.sign(u)) / 2)
    return rate.replace(sp.sign, lambda u: u / sp.sqrt(u**2 + JUMP_WIDTH**2))


def source(x, t, rates):
    vector = sp.symbols(f"v:{len(x)}", real=True)
    shared, rates = sp.cse([rounded(rate) for rate in rates], sp.numbered_symbols("s", real=True))
    slopes = dict(zip(x, vector, strict=True))

    def along(formula):
        return sum((formula.diff(u) * slopes[u] for u in slopes if formula.has(u)), sp.S.Zero)

    def code(formula):
        return sp.ccode(create_expand_pow_optimization(6)(formula))

    lines = [f"double {name} = y[{i}][o];" for i, name in enumerate([*x, *vector])]
    for name, formula in shared:
        slope = sp.Symbol(f"d{name}", real=True)
        lines.append(f"double {name} = {code(formula)}, {slope} = {code(along(formula))};")
        slopes[name] = slope
    lines += [f"f[{i}][o] = {code(f)};" for i, f in enumerate([*rates, *map(along, rates)])]
    tables = {"A[7][6]": np.vstack([np.pad(RK45.A, ((0, 0), (0, 1))), RK45.B])}
    tables |= {"C[7]": np.append(RK45.C, 1), "E[7]": RK45.E}
    return "\n".join(
        [
            f"#define N {len(x)}\n#define ORBITS {ORBITS}\n#define TOLERANCE {TOLERANCE}{HEAD}",
            *(
                f"static const double {name} = {{{str(table.ravel().tolist())[1:-1]}}};"
                for name, table in tables.items()
            ),
            f"static void rates(Row time, const Row *y, Row *f) {{ EACH {{ double {t} = time[o];",
            *lines,
            "}}",
            FOLLOW,
        ]
    )


def exponents(x, t, rates, starts, duration):
    """Each orbit's, over the last seven eighths of the time. NaN for one that runs away."""
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "follow.so"))
        command = [*GCC.split(), "-o", library, "-lm"]
        subprocess.run(command, input=source(x, t, rates), text=True, check=True)
        follow = ctypes.CDLL(library).follow
    follow.restype = None
    follow.argtypes = [np.ctypeslib.ndpointer(float, flags="C")] * 2 + [ctypes.c_double] * 3
    vectors = np.random.default_rng(1).standard_normal((len(x), ORBITS))
    y = np.vstack([starts.T, vectors]).copy()
    growth, size = np.zeros(ORBITS), max(np.abs(starts).max(), 1.0)
    follow(y, growth, 0, duration / 8, size)
    # The vector may have lost a direction to underflow, such as a clock's during transient chaos.
    y[len(x) :] += 1e-3 * vectors
    growth -= growth
    follow(y, growth, duration / 8, duration, size)
    return growth / (duration * 7 / 8)
