"""Questions in matrix symbols. One text is read by the package, and in explicit matrices by `hunt.gaussians`.

In a template <nk> is any n×k matrix, <n> a positive definite one, and C a positive constant. The observation is y, a
new one z, the coefficients beta, a known variance s and an unknown one v.
"""

import random
import re
from collections.abc import Iterator
from functools import reduce
from operator import add, mul

import sympy as sp
from mpmath import mp
from sympy.matrices.exceptions import NonInvertibleMatrixError
from sympy.matrices.expressions.matexpr import MatrixElement

import bayes_sym as bs
from hunt.findings import DIGITS, TOLERANCE, Finding
from hunt.formulas import Unsure, value_of
from hunt.gaussians import Kernel, calls, v
from hunt.problems import Impossible

GIVEN = {"X": "nk", "Z": "nk", "F": "kn", "A": "kk", "B": "nn", "m": "k1", "x": "k1", "u": "n1"}
DEFINITE = {"V": "kk", "W": "kk", "R": "nn"}
RANDOM = {"y": "n1", "z": "n1", "beta": "k1", "mu": "k1", "d": "k1"}
HAT = ["X*(X.T*X)**-1*X.T", "X*(X.T*X + C*Identity(k))**-1*X.T", "OneMatrix(n, n)/n", "u*u.T/(u.T*u)[0, 0]"]
SPELLINGS = {
    "nk": ["X"] * 9 + ["Z", "F.T", "(X + Z)", "X*<kk>", "<nn>*X", "C*X", "(X - u*x.T)", "<kn>.T"],
    "kn": ["X.T"] * 3 + ["F", "F", "<kk>*Z.T", "(X.T*X)**-1*X.T", "(X.T*X + <k>)**-1*X.T", "V*X.T*<n>**-1"],
    "kk": ["A"] * 4
    + ["A.T", "A**-1", "<k>", "<kn>*<nk>", "(<kk> - <kk>)", "A*<kk>", "x*m.T", "(Identity(k) + <kk>)**-1"],
    "nn": ["B"] * 3 + ["B.T", "<n>", "<nk>*<kn>", "(B + B.T)", "B**2", *HAT, *[f"(Identity(n) - {h})" for h in HAT]],
    "k1": ["m"] * 4 + ["x", "x", "OneMatrix(k, 1)", "<kk>*m", "<kn>*u", "(m - C*x)", "x*(m.T*x)[0, 0]"],
    "n1": ["u"] * 3 + ["OneMatrix(n, 1)", "<nk>*m", "<nn>*u"],
    "k": ["V"] * 6 + ["Identity(k)", "C*Identity(k)", "W", "V**-1", "(<k> + <k>)", "A*A.T", "A.T*V*A", "V*W*V"],
    "n": ["Identity(n)"] * 9 + ["R"] * 4 + ["R**-1", "C*R", "B*B.T", "(<n> + X*V*X.T)", "(<n> + C*u*u.T)"],
}
SPELLINGS["k"] += ["g*(X.T*X)**-1", "(X.T*<n>**-1*X)**-1", "X.T*X", "(<k> + x*x.T)", "(X.T*X + <k>)**-1"]
SPELLINGS["n"] += ["(Identity(n) + C*OneMatrix(n, n))", "(Identity(n) + Z*Z.T)", f"(Identity(n) + g*{HAT[0]})"]
SPELLINGS["n"] += ["(Identity(n) - u*u.T/C)", "((1 - c)*Identity(n) + c*OneMatrix(n, n))"]
CONSTANTS = ["2", "S(1)/3", "g", "g", "c", "n"]
# Scalars of degree 1 and 2, and matrices, in the vector P of size p. The other size is q.
LINES = ["(<p1>.T*P)[0, 0]", "(P.T*<p1>)[0, 0]", "P[0]", "P[p - 1, 0]", "(<qp>*P)[0, 0]", "Trace(P*<p1>.T)"]
SQUARES = ["(P.T*<pp>*P)[0, 0]"] * 2 + ["(P.T*P)[0, 0]", "((P - <p1>).T*<pp>*(P - <p1>))[0, 0]", "Trace(<pp>*P*P.T)"]
SQUARES += ["((<q1> - <qp>*P).T*(<q1> - <qp>*P))[0, 0]", "LINE**2", "LINE*LINE", "Determinant(<p> + P*P.T)"]
FUNCTIONS = ["LINE", "SQUARE", "SQUARE", "SQUARE", "SQUARE*LINE", "SQUARE*SQUARE", "SQUARE**2", "<qp>*P", "P*P.T"]
FUNCTIONS += ["<qp>*P*P.T*<pp>", "P*P.T*<p1>", "P*Trace(P*P.T)", "P*P.T*<pp>*P", "P.T*<pq>", "P*P.T*<pp>*P*P.T"]
RATIOS = [f"{above}/(P.T*<p>*P)[0, 0]" for above in ("1", "LINE", "SQUARE")]
LOSSES = ["((d - beta).T*<k>*(d - beta))[0, 0]"] * 2 + ["(d - beta).T*(d - beta)", "Trace((beta - d)*(beta - d).T)"]
LOSSES += ["((X*d - X*beta).T*(X*d - X*beta))[0, 0]", "((d - A*beta - m).T*(d - A*beta - m))[0, 0]"]
LOSSES += ["((d - beta).T*<kk>*(d - beta))[0, 0]", "((d - beta).T*(d - beta))[0, 0] + C*(d.T*d)[0, 0]"]
RULES = ["<kn>*y", "(<kn>*y + <k1>)", "(X.T*X)**-1*X.T*y", "(X.T*<n>**-1*X + <k>)**-1*(X.T*y + <k1>)"]
RULES += ["(1 - C/(y.T*y)[0, 0])*<kn>*y", "(1 - C/(y.T*" + HAT[0] + "*y)[0, 0])*(X.T*X)**-1*X.T*y"]
ENTRIES = sp.S("[-2, -1, -1/2, 0, 1/3, 1, 1, 3/2, 2, 3]")
SCALARS = {name: sp.Symbol(name, positive=True) for name in "abcgs"} | {"v": v, "alpha": sp.Symbol("alpha")}
SIZES = {name: sp.Symbol(name, positive=True, integer=True) for name in "nk"}


class Linear:
    """A question's text, and the numbers for its symbols."""

    def __init__(self, seed: str) -> None:
        self.dice = dice = random.Random(seed)
        self.sizes = {"n": dice.choice([1, 2, 3, 3, 4, 4, 5]), "k": dice.choice([1, 2, 2, 2, 3]), "1": 1}
        self.values = {name: self._numbers(name, shape) for name, shape in (GIVEN | DEFINITE | RANDOM).items()}
        self.values |= {name: dice.choice(sp.S("[1/4, 2/3, 1, 3/2, 7/2, 5]")) for name in SCALARS}
        self.values["s"] *= self._scale()
        self.fancy = dice.choice([0.5, 1, 2])
        self.text = self._filled(dice.choice([self._updating] * 4 + [self._sampling] * 2 + [self._deciding])())
        self.names = set(re.findall(r"\w+", self.text))

    def __str__(self) -> str:
        shown = {name: value.tolist() if value.is_Matrix else value for name, value in self.values.items()}
        return f"{self.text}  with {self.sizes | {name: shown[name] for name in shown if name in self.names}}"

    def _scale(self) -> sp.Expr:
        return sp.S(10) ** self.dice.choice([0] * 18 + [-6, 6])

    def _numbers(self, name: str, shape: str) -> sp.ImmutableMatrix:
        rows, cols = (self.sizes[size] for size in shape)
        found = sp.Matrix(rows, cols, self.dice.choices(ENTRIES, k=rows * cols))
        if cols > 1 and self.dice.random() < 0.12:
            found[:, -1] = 2 * found[:, 0]
        return sp.ImmutableMatrix(found * found.T + sp.eye(rows) / 2 if name in DEFINITE else found) * self._scale()

    def _spelling(self, shape: str) -> str:
        """The first is the plain one. A few others in one question are enough."""
        found = self.dice.choice(SPELLINGS[shape]) if self.dice.random() < self.fancy else SPELLINGS[shape][0]
        self.fancy *= 1 if found == SPELLINGS[shape][0] else 0.6
        return found

    def _filled(self, text: str) -> str:
        text = re.sub(r"<(\w+)>", lambda slot: f"({self._filled(self._spelling(slot[1]))})", text)
        return re.sub(r"\bC\b", lambda _: self.dice.choice(CONSTANTS), text)

    def _in(self, vector: str, templates: list[str]) -> str:
        text = self.dice.choice(templates)
        for word, choices in (("SQUARE", SQUARES), ("LINE", LINES)):
            text = re.sub(word, lambda _, choices=choices: f"({self.dice.choice(choices)})", text)
        sizes = str.maketrans("pq", "nk" if RANDOM[vector] == "n1" else "kn")
        return re.sub(r"\bP\b", vector, re.sub(r"<\w+>|\bp\b", lambda slot: slot[0].translate(sizes), text))

    def _normal(self, vector: str, mean: str, scale: str) -> str:
        size = RANDOM[vector][0]
        spread = self.dice.choice([f"covariance={scale}*<{size}>"] * 3 + [f"precision=<{size}>/({scale})"])
        return f"bs.MultivariateNormal({vector}, {mean}, {spread})"

    def _model(self, scale: str, vector: str = "y") -> str:
        return self._normal(vector, self.dice.choice(["<nk>*beta"] * 4 + ["<nk>*beta + <n1>", "X*(beta - m)"]), scale)

    def _prior(self, scale: str, proper: bool = False) -> str:
        """Of beta, and of v if the scale holds it."""
        own = self.dice.choice([scale] * 4 + ["1"])
        choices = [self._normal("beta", mean, own) for mean in ("<k1>", "<k1>", "0")]
        choices += [self._normal("beta", "<kk>*mu", own) + "*" + self._normal("mu", "m", own)] * (own == scale)
        scales = ["bs.Gamma(v, a, rate=b)" if "/" in scale else "bs.InverseGamma(v, a, scale=b)"] * 2
        if not proper:
            choices += ["bs.density(1, (beta, -oo, oo))"] * 2
            choices += [f"bs.density(exp(-{self._in('beta', SQUARES[:-1])}/s), (beta, -oo, oo))"]
            scales += ["bs.density(1/v, (v, 0, oo))", "bs.density(v**-a, (v, 0, oo))"]
        return self.dice.choice(choices) + f"*{self.dice.choice(scales)}" * ("v" in scale)

    def _updating(self) -> str:
        scale = self.dice.choice(["s", "s", "1", "v", "v", "1/v"])
        model, prior, proper = self._model(scale), self._prior(scale), self._prior(scale, True)
        free = "beta" + ", v" * ("v" in scale)
        if self.dice.random() < 0.15:
            model, free = model.replace("(y, ", "(y, alpha*OneMatrix(n, 1) + "), f"alpha, {free}"
            prior += self.dice.choice(["*bs.density(1, (alpha, -oo, oo))", f"*bs.Normal(alpha, 1, variance={scale})"])
            proper += "*bs.Normal(alpha, 0, variance=c)"
        belief, new = f"bs.posterior({model}, {prior}, data=seen)", self._model(scale, "z")
        null = f"({self._normal('y', '<n1>', 's')}, bs.Normal(alpha, 0, variance=1))".replace("(y, ", "(y, alpha*u + ")
        return self.dice.choice(
            [
                *[f"{belief}.marginal(beta){tail}" for tail in ("", ".mean()", ".mean()", ".variance()")],
                *[f"{belief}.marginal(v){tail}" for tail in ("", ".mean()") if "v" in scale],
                *[f"bs.expectation({self._in('beta', FUNCTIONS)}, {belief})"] * 2,
                f"bs.probability({self._in('beta', LINES)} < C, {belief})",
                *[f"bs.predictive({model}, {prior}, {new}, data=seen){tail}" for tail in ("", ".variance()")],
                f"bs.marginal({model}, {proper}, data=seen)",
                f"bs.bayes_factor({null}, ({model}, {proper}), data=seen).B10",
                f"bs.bayes_estimator({model}, {prior}, {self._loss(self.dice.choice(['1', scale]))}, data=seen)",
                f"bs.mle({model}, {free}, data=seen)",
                f"bs.map_estimator({model}, {prior}, data=seen)",
            ]
        )

    def _loss(self, scale: str) -> str:
        return f"bs.Loss(({self.dice.choice(LOSSES)})/({scale}), d)"

    def _sampling(self) -> str:
        vector, size = self.dice.choice([("y", "n"), ("beta", "k")])
        normal = self._normal(vector, self.dice.choice([f"<{size}1>"] * 3 + ["0"]), "s")
        student = f"bs.MultivariateStudent({vector}, 2*a, <{size}1>, scale=<{size}>)"
        law = self.dice.choice([normal, normal, student])
        return self.dice.choice(
            [
                *[f"bs.expectation({self._in(vector, FUNCTIONS)}, {law})"] * 6,
                f"bs.expectation({self._in(vector, RATIOS)}, {normal})",
                f"bs.probability({self._in(vector, ['LINE < C', 'LINE > LINE'])}, {law})",
                self.dice.choice([law, f"{law}.variance()"]),
            ]
        )

    def _deciding(self) -> str:
        scale = self.dice.choice(["s", "v"])
        loss, linear = self._loss(self.dice.choice(["1", scale])), self.dice.choice(RULES[:4])
        spread = self.dice.choice(["v*<n>", "<n>/v", "<n> + v*<n>", "v*Identity(n) + Z*V*Z.T"])
        return self.dice.choice(
            [
                *[f"bs.risk({self._model('s')}, {self.dice.choice(RULES)}, {self._loss('s')})"] * 2,
                f"bs.bayes_risk({self._model(scale)}, {self._prior(scale, True)}, {loss}, {linear})",
                f"bs.fisher_information(bs.MultivariateNormal(y, <nk>*beta + v*u, covariance={spread}), beta, v)",
            ]
        )

    def _read(self, names: dict):
        return eval(self.text, {**vars(sp), **names})  # the text is the generator's own

    def truth(self) -> list:
        """The entries, by rows. It raises `Impossible` if there are none."""
        shapes = {name: self.values[name].shape for name in RANDOM}
        unknown = {name: sp.ImmutableMatrix(sp.symarray(name, shape)) for name, shape in shapes.items()}
        point = {z: at for name in RANDOM for z, at in zip(unknown[name], self.values[name], strict=True)}
        point |= {SCALARS[name]: self.values[name] for name in ("v", "alpha")}
        names = self.values | unknown | {name: SCALARS[name] for name in ("v", "alpha")}
        names |= {"Identity": sp.eye, "OneMatrix": sp.ones, "Trace": sp.trace, "Determinant": sp.det, "seen": None}
        try:
            found = self._read(names | {size: sp.S(self.sizes[size]) for size in SIZES} | {"bs": calls(point)})
        except (NonInvertibleMatrixError, ZeroDivisionError):
            raise Unsure("an inverse that is written does not exist") from None
        if isinstance(found, Kernel):
            return [found.given({z: point[z] for z in found.shown or found.variables}).mass / found.mass]
        return found

    def asked(self, way: str):
        """The result, and the values of its symbols. The way says what is put in first."""
        sizes = {size: sp.S(self.sizes[size]) for size in "nk1"} | (SIZES if way in ("nothing", "data") else {})
        shapes = (GIVEN | DEFINITE | RANDOM).items()
        names = SCALARS | {name: sp.MatrixSymbol(name, sizes[rows], sizes[cols]) for name, (rows, cols) in shapes}
        names |= {name: self.values[name] for name in GIVEN | DEFINITE if way == "matrices"}
        seen = {names[name]: self.values[name] for name in self.names & {"y", "X"}} if way == "data" else None
        result = self._read(names | sizes | {"bs": bs, "seen": seen})
        own = {str(each.source): each.source for each in result.symbols}
        return result, {own[name]: value for name, value in (self.values | self.sizes).items() if name in own}

    def in_numbers(self, node):
        """A formula with exact matrices for the symbols, and its entries and determinants worked out by SymPy."""
        if isinstance(node, sp.MatrixSymbol | sp.Symbol):
            return sp.S((self.values | self.sizes).get(node.name, node))
        if isinstance(node, sp.MatrixBase):
            return node.applyfunc(self.in_numbers)
        if isinstance(node, sp.BlockMatrix):
            rows = node.blocks.tolist()
            return sp.Matrix.vstack(*(sp.Matrix.hstack(*map(self.in_numbers, row)) for row in rows))
        if isinstance(node, sp.AppliedPredicate):
            [matrix] = map(self.in_numbers, node.arguments)
            return sp.S(bool(matrix.is_symmetric() and matrix.is_positive_definite))
        if isinstance(node, sp.FunctionMatrix | sp.Integral | sp.Sum):
            raise Unsure("the formula holds a sum or an integral")
        parts = list(map(self.in_numbers, node.args))
        return EXPLICIT.get(type(node), node.func)(*parts) if parts else node

    def findings(self) -> Iterator[Finding]:
        """The number, with nothing or the sizes or the data or the matrices put in first; and each formula."""
        yield Finding("oracle unsure", "out of time")
        try:
            with mp.workdps(60):
                expected = self.truth()
        except Impossible:
            expected = None
        so_far = Finding("right number" if expected else "rightly none")
        for way in ("nothing", self.dice.choice(["sizes", "matrices", *["data"] * 2 * ("seen" in self.names)])):
            yield Finding("out of time", f"with {way} first")
            try:
                result, at = self.asked(way)
                found = result.evalf(DIGITS, subs=at)
            except NonInvertibleMatrixError:
                if expected:
                    raise
                continue  # SymPy's own refusal of an inverse in the text
            except bs.BayesSymError as error:
                if expected and isinstance(error, bs.UndefinedError):
                    yield Finding("false error", f"{error!r} with {way} first, and the oracle has {_shown(expected)}")
                    return
                so_far = Finding("refused", f"{error} with {way} first") if expected else so_far
                continue
            if not _agree(found, expected):
                yield Finding("wrong number", f"{found} with {way} first, and the oracle has {_shown(expected)}")
                return
            yield so_far
            if expected and result.closed_form and self.in_numbers(result.conditions) is sp.true:
                if not _agree(value := self.in_numbers(result.expr), expected):
                    yield Finding("wrong formula", f"{result.expr} is {value.evalf()}, not {_shown(expected)}")
                    return
                so_far = so_far if so_far.detail else Finding("right formula")
        yield so_far


EXPLICIT = {
    sp.MatAdd: lambda *terms: reduce(add, terms),
    sp.MatMul: lambda *factors: reduce(mul, factors),
    sp.MatPow: pow,
    sp.Inverse: lambda matrix, *_: matrix.inv(),
    sp.Transpose: sp.transpose,
    sp.Identity: sp.eye,
    sp.OneMatrix: sp.ones,
    sp.ZeroMatrix: sp.zeros,
    sp.Determinant: sp.det,
    sp.Trace: sp.trace,
    sp.MatrixSlice: lambda matrix, rows, cols: matrix[slice(*rows), slice(*cols)],
    MatrixElement: lambda matrix, row, column: matrix[row, column],
}


def _shown(expected: list | None) -> str:
    return mp.nstr(expected, 10) if expected else "none"


def _agree(found, expected: list | None) -> bool:
    entries = list(found) if found.is_Matrix else [found]
    if not expected:
        return entries == [sp.oo]
    slack = 1e-12 * max(map(abs, expected)) + 1e-25 * (len(entries) > 1 or entries == [0])

    def is_near(entry, value) -> bool:
        def accepts(number) -> bool:
            return abs(number - value) <= TOLERANCE * abs(value) + slack

        return accepts(value_of(entry, {}, accepts))

    return len(entries) == len(expected) and all(map(is_near, entries, expected))
