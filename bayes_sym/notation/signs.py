"""The signs of functions, constants and operators in both notations, by the name of their SymPy class."""

from __future__ import annotations

from typing import NamedTuple


class Sign(NamedTuple):
    text: str
    latex: str
    arity: int = 1
    subscripts: int = 0  # how many of the leading arguments are written below the sign


def operator(name: str) -> Sign:
    return Sign(name, rf"\operatorname{{{name}}}")


_BUILT_IN = ("log", "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth")
_OPERATORS = ("erf", "erfc", "erfi", "erfinv", "erfcinv", "Ei", "Si", "Ci", "Shi", "Chi", "li", "sech", "csch")

FUNCTIONS: dict[str, Sign] = {
    **{name: Sign(name, "\\" + name) for name in _BUILT_IN},
    **{name: operator(name) for name in _OPERATORS},
    **{"a" + name: Sign("arc" + name, r"\arc" + name) for name in ("sin", "cos", "tan")},
    **{"a" + name: operator("ar" + name) for name in ("sinh", "cosh", "tanh", "coth")},
    "atan2": operator("atan2"),
    "acot": operator("arccot"),
    "sign": operator("sign"),
    "re": operator("Re"),
    "im": operator("Im"),
    "Max": Sign("max", r"\max", arity=-1),
    "Min": Sign("min", r"\min", arity=-1),
    "Determinant": Sign("det", r"\det"),
    "Trace": operator("tr"),
    "gamma": Sign("Γ", r"\Gamma"),
    "uppergamma": Sign("Γ", r"\Gamma", 2),
    "lowergamma": Sign("γ", r"\gamma", 2),
    "loggamma": Sign("log Γ", r"\log \Gamma"),
    "digamma": Sign("ψ", r"\psi"),
    "trigamma": Sign("ψ'", r"\psi'"),
    "beta": Sign("B", r"\mathrm{B}", 2),
    "zeta": Sign("ζ", r"\zeta", arity=-1),
    "NormalCdf": Sign("Φ", r"\Phi"),
    "NormalQuantile": Sign("Φ⁻¹", r"\Phi^{-1}"),
    "DiracDelta": Sign("δ", r"\delta"),
    "LambertW": Sign("W", "W"),
    "hyperu": Sign("U", "U", 3),
    "owens_t": Sign("T", "T", 2),
    "besseli": Sign("I", "I", 2, 1),
    "besselj": Sign("J", "J", 2, 1),
    "besselk": Sign("K", "K", 2, 1),
    "bessely": Sign("Y", "Y", 2, 1),
    "expint": Sign("E", "E", 2, 1),
    "pcfd": Sign("D", "D", 2, 1),
    "hermite": Sign("H", "H", 2, 1),
    "laguerre": Sign("L", "L", 2, 1),
    "legendre": Sign("P", "P", 2, 1),
    "polylog": Sign("Li", r"\operatorname{Li}", 2, 1),
    "KroneckerDelta": Sign("δ", r"\delta", 2, 2),
}

MARKS: dict[str, Sign] = {
    "Pi": Sign("π", r"\pi"),
    "Infinity": Sign("∞", r"\infty"),
    "ComplexInfinity": Sign("complex ∞", r"\tilde{\infty}"),
    "NaN": Sign("undefined", r"\text{undefined}"),
    "EulerGamma": Sign("γ_E", r"\gamma_{\mathrm{E}}"),
    "ImaginaryUnit": Sign("ⅈ", r"\mathrm{i}"),
    "exp": Sign("exp", r"\exp"),
    "indicator": Sign("1", r"\mathbf{1}"),
    "transpose": Sign("ᵀ", r"^{\top}"),
    "dots": Sign("…", r"\dots"),
    "Integral": Sign("∫", r"\int"),
    "differential": Sign(" d", r" \, d"),
    "Sum": Sign("Σ", r"\sum"),
    "Product": Sign("∏", r"\prod"),
    "lim": Sign("lim", r"\lim"),
    "to": Sign(" → ", r" \to "),
    "partial": Sign("∂", r"\partial "),
    "derivative": Sign("%s/%s", r"\frac{%s}{%s}"),
    "argmin": Sign("argmin", r"\operatorname*{arg\,min}"),
    "mapsto": Sign(" ↦ ", r" \mapsto "),
    "==": Sign("=", "="),
    "!=": Sign("≠", r"\ne"),
    "<": Sign("<", "<"),
    "<=": Sign("≤", r"\le"),
    ">": Sign(">", ">"),
    ">=": Sign("≥", r"\ge"),
    "in": Sign("∈", r"\in"),
    "not in": Sign("∉", r"\notin"),
    "And": Sign(" and ", r" \text{ and } "),
    "Or": Sign(" or ", r" \text{ or } "),
    "Not": Sign("not ", r"\text{not } "),
    "Implies": Sign(" ⇒ ", r" \Rightarrow "),
    "Equivalent": Sign(" ⇔ ", r" \Leftrightarrow "),
    "BooleanTrue": Sign("true", r"\text{true}"),
    "BooleanFalse": Sign("false", r"\text{false}"),
    "EmptySet": Sign("∅", r"\emptyset"),
    "Reals": Sign("ℝ", r"\mathbb{R}"),
    "Integers": Sign("ℤ", r"\mathbb{Z}"),
    "Naturals": Sign("{1, 2, …}", r"\{1, 2, \dots\}"),
    "Naturals0": Sign("{0, 1, …}", r"\{0, 1, \dots\}"),
    "Union": Sign(" ∪ ", r" \cup "),
    "Intersection": Sign(" ∩ ", r" \cap "),
    "Complement": Sign(r" \ ", r" \setminus "),
    "ProductSet": Sign(" × ", r" \times "),
    "inf": Sign("inf", r"\inf"),
}
