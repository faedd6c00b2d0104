"""Times `evalf` beside plain `mpmath.quad` at the same precision: python benchmarks/quadrature.py

Each time is the least of a few runs. `evalf` is that of a derived result that holds the integral,
with the numerics' caches of expressions cleared; `mpmath.quad` is given the integrand already compiled. Both
keep their quadrature nodes.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import mpmath
import sympy as sp

import bayes_sym as bs
from bayes_sym.numerics.lowering import lower

DIGITS = 23
RIGHT = 1e-20  # the relative difference within which `mpmath.quad` counts as right
RUNS = 7

CASES = {
    "normal, Cauchy prior": ("t*exp(-(5/2-t)**2/2)/(1+t**2)", "-oo", "oo"),
    "binomial, logit-normal prior": ("t**9*(1-t)**2*exp(-(log(t/(1-t))+1/2)**2*2/9)", "0", "1"),
    "Poisson, lognormal prior": ("t**2*exp(-t-(log(t)-1/2)**2*25/32)", "0", "oo"),
    "Student, normal prior": ("t*exp(-(t-1/2)**2/4)*(1+(7/2-t)**2/4)**(-5/2)", "-oo", "oo"),
    "beta, linex loss": ("exp(-3*t)*t**(5/2)*(1-t)**(17/2)", "0", "1"),
    "von Mises concentration": ("t**2*exp(t*cos(3/5)-t/2)/besseli(0, t)", "0", "oo"),
    "Rice information": ("t**3*exp(-t**2/2)*besseli(1, 3*t/2)**2/besseli(0, 3*t/2)", "0", "oo"),
    "logistic, Cauchy prior": ("t*exp(t-3/4)/(1+exp(t-3/4))**2/(1+t**2/4)", "-oo", "oo"),
    "gamma shape": ("exp(-t)*3**t/gamma(t)", "0", "oo"),
    "a kink": ("(t*Max(0, 1-9/(4*t**2))-4/5)**2*exp(-(t-4/5)**2/2)", "-oo", "oo"),
    "a narrow peak": ("t**300*(1-t)**700", "0", "1"),
    "a distant peak": ("exp(-(t-10**6)**2/2)/(1+t**2/3)**2", "-oo", "oo"),
    "a value near 1e-400": ("exp(-t**4-(45-t)**2/2)", "-oo", "oo"),
    "two distant modes": ("t*exp(-t/4000)/(1+exp(-t/4000))**2/(1+(t+3000)**2)/(1+(t-5000)**2)", "-oo", "oo"),
    "a heavy tail": ("(1+t)**(-21/20)*exp(-1/t)", "0", "oo"),
    "a pole at an end": ("t**(-99/100)*exp(t*99/100)/(1+exp(t))**2", "0", "oo"),
    "an interior pole": ("Abs(t-7/10)**(-3/4)/cosh(2-t)", "-oo", "oo"),
}


def timed(compute: Callable[[], object]) -> tuple[float, object]:
    seconds = []
    for _ in range(RUNS):
        lower.cache_clear()
        started = time.process_time()
        value = compute()
        seconds.append(time.process_time() - started)
    return min(seconds), value


def main() -> None:
    t, ratios, times = sp.Symbol("t", real=True), [], []
    print(f"{'integrand':30} {'evalf':>11} {'mpmath.quad':>11}  speed-up")
    for name, texts in CASES.items():
        integrand, lo, hi = (sp.sympify(text, locals={"t": t}) for text in texts)
        result = bs.expectation(sp.Integral(integrand, (t, lo, hi)), bs.atoms(sp.Symbol("u"), {0: 1}))
        ours, value = timed(partial(result.evalf, DIGITS))
        with mpmath.workdps(DIGITS):
            ends = [mpmath.mpf(float(end)) for end in (lo, hi)]
            theirs, plain = timed(partial(mpmath.quad, sp.lambdify(t, integrand, "mpmath"), ends))
            agrees = abs(plain / mpmath.mpf(value) - 1) < RIGHT
        times.append(ours)
        ratios += [theirs / ours] if agrees else []
        verdict = f"{theirs / ours:.1f}x" if agrees else "mpmath.quad differs"
        verdict += " (closed form)" * result.closed_form
        print(f"{name:30} {ours * 1e3:8.1f} ms {theirs * 1e3:8.1f} ms  {verdict}")
    print(f"median {statistics.median(times) * 1e3:.1f} ms; on the {len(ratios)} cases that agree, speed-up ", end="")
    print(f"median {statistics.median(ratios):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
