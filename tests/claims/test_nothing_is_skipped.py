"""What the reader of a claim leaves out must not change its meaning."""

import pytest
import sympy as sp

import bayes_sym as bs
from bayes_sym.claims import load

x, t, m, p = sp.symbols("x t m p")
a, b, c, s, v = sp.symbols("a b c sigma v", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
BINOMIAL, BETA, NORMAL = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Normal(t, 0, sd=1)
MEAN = r"\frac{a+x}{a+b+n}"
RESULTS = {
    "pareto": lambda: bs.posterior(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b)),
    "normal": lambda: NORMAL,
    "half": lambda: NORMAL.truncate(0),
    "flat": lambda: bs.marginal(BINOMIAL, bs.Beta(p, 1, 1)),
    "binomial": lambda: BINOMIAL,
    "uniform": lambda: bs.Uniform(x, 0, a),
    "geometric": lambda: bs.Geometric(x, p),
    "poisson": lambda: bs.Poisson(x, t),
    "joint": lambda: bs.posterior(
        bs.Normal(x, m, sd=s), bs.density(1 / s, (m, -sp.oo, sp.oo), (s, 0, sp.oo)), data=[1, 2, 3]
    ),
    "sd": lambda: bs.mle(bs.iid(bs.Normal(x, 0, sd=s), n), s),
    "variance": lambda: bs.mle(bs.iid(bs.Normal(x, 0, variance=v), n), v),
    "bayes sd": lambda: bs.bayes_estimator(bs.Exponential(x, scale=s), bs.InverseGamma(s, a, scale=b)),
    "information": lambda: bs.fisher_information(bs.Bernoulli(x, p), p),
    "posterior": lambda: bs.posterior(BINOMIAL, BETA),
    "mean": lambda: bs.bayes_estimator(BINOMIAL, BETA),
    "risk": lambda: bs.risk(bs.Normal(x, t, sd=1), c * x, bs.losses.quadratic(t)),
    "spread": lambda: bs.InverseGamma(t, a, scale=b).variance(),
    "test": lambda: bs.bayes_test(bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), t <= 3),
    "gamma": lambda: bs.posterior(bs.iid(bs.Poisson(x, t), n), bs.Gamma(t, a, rate=b)),
    "two thirds": lambda: bs.Beta(p, 2, 1).mean(),
}
CASES = r"\begin{cases} 1 & x \le 4 \\ 0 & x %s 4 \end{cases}"
PRODUCT = r"\prod_{i=1}^n \left[e^{-t} t^{x_i}\right]"
PRIOR = "t^{a-1} e^{-bt}"
KERNEL = r"p^{a+x-1} (1-p)^{b+n-x-1}"
# A true claim, a faulty one, and what becomes of that.
PAIRS = [
    ("pareto", r"\pi(t|x) \propto t^{-a-2} I(t>\max(b,x))", r"\pi(t|x) \propto t^{-a-2} I(t>b)", "refuted"),
    ("half", r"\pi(t) \propto e^{-t^2/2} I(t>0)", r"\pi(t) \propto e^{-t^2/2} I(t>-1)", "refuted"),
    ("flat", r"m(x) = \frac1{n+1}, x=0,1,\dots,n", r"m(x) = \frac1{n+1}, x=0,1,\dots", "refuted"),
    ("binomial", r"\binom nx p^x (1-p)^{n-x}, x=0,1,\dots", r"\binom nx p^x, x=0,1,\dots", "refuted"),
    ("uniform", r"f(x) \propto 1, 0<x<a", r"f(x) \propto 1, x>0", "refuted"),
    ("uniform", r"f(x) = \frac1a \mathbb{1}_{(0,a)}(x)", r"f(x) = \frac1a I_{(0,2a)}(x)", "refuted"),
    ("geometric", r"x \sim \text{Geometric}(p), x=0,1,\dots", r"x \sim \text{Geometric}(p), x=1,2,\dots", "refuted"),
    ("normal", r"t \sim N(0,\text{sd}=1), t \in \mathbb R", r"t \sim N(0,\text{sd}=1), t>0", "refuted"),
    ("normal", r"t \mid t>0 \sim N(0,\text{sd}=1), t>0", r"t \mid t>0 \sim N(0,\text{sd}=1)", "refuted"),
    ("normal", r"t^2 \sim \chi^2_1", r"t^2 \sim \chi_{2}^{2}", "refuted"),
    ("normal", r"t^2 \sim \chi^2(1)", r"t^2 \sim \chi^2_1, t > 1", "refused"),
    ("normal", r"t \mid y>0 \sim N(0,\text{sd}=1)", r"t \mid \theta>0 \sim N(0,\text{sd}=1)", "refused"),
    ("mean", r"\delta(0) = a/(a+b+n)", r"\hat p = E[p|Y=0] = a/(a+b+n)", "undecided"),
    ("half", r"t \sim N(0,\text{sd}=1), t>0", r"t \sim N(0,\text{sd}=1), t>1", "refuted"),
    ("joint", r"m|\sigma \sim N(2,\text{sd}=\sigma/\sqrt3)", r"m|\sigma \sim \text{Student}(2,2,1/\sqrt3)", "refuted"),
    ("joint", r"m|x \sim \text{Student}(2,2,1/\sqrt3)", r"m|\text{rest} \sim \text{Student}(2,2,1/\sqrt3)", "refused"),
    ("joint", r"\pi(m|x) \propto (1+3(m-2)^2/2)^{-3/2}", r"\pi(m|x) \propto e^{-3(m-2)^2/(2\sigma^2)}", "refuted"),
    ("joint", r"\pi(m|\sigma^2) \propto e^{-3(m-2)^2/(2\sigma^2)}", r"\pi(m|\sigma) \propto e^{-m^2}", "refuted"),
    ("joint", r"m|\sigma=1 \sim N(2,\text{variance}=1/3)", r"m|\sigma=2 \sim N(2,\text{variance}=1/3)", "refuted"),
    ("sd", r"\hat\sigma^2 = \frac1n\sum_1^n x_i^2", r"\hat\sigma^2 = \sqrt{\frac1n\sum x_i^2}", "refuted"),
    ("sd", r"\widehat{\sigma^2} = \frac1n\sum x_i^2", r"s^2 = \sqrt{\frac1n\sum x_i^2}", "undecided"),
    ("variance", r"\hat\sigma^2 = \frac1n\sum x_i^2", r"\hat\sigma^2 = \sqrt{\frac1n\sum x_i^2}", "refuted"),
    ("bayes sd", r"\hat\sigma = (b+x)/a", r"\hat\sigma^2 = (b+x)/a", "undecided"),
    ("information", r"I^{-1}(p) = p(1-p)", r"I(p)^{-1} = \frac1{p(1-p)}", "refuted"),
    ("mean", r"\delta^\pi(x) = " + MEAN, r"E[p|x]^2 = " + MEAN, "undecided"),
    ("mean", r"E[p \mid x] = " + MEAN, r"E[p \mid x] \not= " + MEAN, "refused"),
    ("posterior", r"p|x \sim \text{Be}(a+x,b+n-x)", r"p|x \not\sim \text{Be}(a+x,b+n-x)", "refused"),
    ("posterior", r"p|x=0 \sim \text{Be}(a,b+n)", r"p|X=1 \sim \text{Be}(a,b+n)", "refuted"),
    ("posterior", r"p|X=x \sim \text{Be}(a+x,b+n-x)", r"p|Y=0 \sim \text{Be}(a,b+n)", "undecided"),
    ("posterior", r"\pi(p|x) \propto f(x|p)\pi(p) \propto " + KERNEL, r"\pi(p|x) \propto f(x|p)\pi(p) = p", "refuted"),
    ("spread", r"1, a=3 \text{ and } b=2", r"1, a=3, b=2 \text{ or } a=4, b=2", "refused"),
    ("spread", r"1, b=2, (a=3 \lor a<0)", r"1, a=3 \land b=2 \lor a=4 \land b=2", "refuted"),
    ("test", CASES % ">", CASES % r"\ge", "undecided"),
    ("mean", r"E[p \mid X=0] = \frac{a}{a+b+n}", r"E[p \mid X=1] = \frac{a}{a+b+n}", "refuted"),
    ("risk", r"R(0,\delta) = c^2", r"R(1,\delta) = c^2", "refuted"),
    ("risk", r"R(t=0) = c^2", r"R(\delta,0) = c^2", "undecided"),
    ("poisson", r"P(X=0) = e^{-t}", r"P(x=1) = e^{-t}", "refuted"),
    ("poisson", r"P(X=x) = e^{-t} t^x/x!", r"P(X \le x) = e^{-t} t^x/x!", "refused"),
    ("normal", r"f(0) = 1/\sqrt{2\pi}", r"P(T=0) = 1/\sqrt{2\pi}", "refused"),
    ("gamma", r"\pi(t) \propto " + PRIOR + PRODUCT, rf"\pi(t) \propto {PRODUCT} \cdot {PRIOR}", "refused"),
    ("two thirds", r"0.666\ldots", r"0.665\ldots", "refuted"),
    ("two thirds", "0.667", "0.666", "refuted"),
]  # fmt: skip


def outcome(result, claim):
    try:
        return bs.verify(result, claim).status
    except bs.ModelError:
        return "refused"


@pytest.mark.parametrize(("name", "true", "faulty", "status"), PAIRS)
def test_a_true_claim_beside_a_faulty_one(name, true, faulty, status):
    result = RESULTS[name]()
    verdict = bs.verify(result, true)
    assert verdict, verdict
    assert outcome(result, faulty) == status


@pytest.mark.parametrize(
    "rows",
    [
        r"\hat p &= MEAN \label{e} \\ &\overset{(a)}{=} LAST",
        r"\hat p &= MEAN \label{e} \\ &\stackrel{\text{def}}{=} LAST",
        r"\hat p &= MEAN \label{e} \\ \phantom{\hat p} &= LAST",
        r"\hat p &= MEAN \label{e} \\ &\quad \left(2 - 1\right) = LAST",
        r"\hat p &= 0 + \nonumber \\ & LAST = MEAN \label{e}",
        r"\hat p &= LAST \label{e} \\ &\quad \sum_{i=1}^1 i \\ q &= 2",
        r"\label{e} q &= MEAN \nonumber \\ \hat p &= LAST",
        r"& q = 2 \\ & \hat p = LAST \label{e} \\ & 2 q = 4",
        r"\hat p &= MEAN && \text{by Bayes} \\ &= LAST && \text{(from above)} \label{e}",
    ],
)
def test_every_row_of_a_chain_is_checked(tmp_path, rows):
    paper = tmp_path / "paper.tex"
    for last, status in ((MEAN, "proved"), (r"\frac xn", "refuted")):
        paper.write_text(r"\begin{align}" + rows.replace("MEAN", MEAN).replace("LAST", last) + r"\end{align}", "utf-8")
        assert outcome(RESULTS["mean"](), bs.from_tex(paper, "e")) == status


def test_a_claim_is_about_its_arguments_as_they_were():
    where, assume, entries, claims = {}, [], [], []
    for value in (1, 2):
        where["q"], assume[:], entries[:] = value, [sp.Eq(a, value)], [value]
        claims += [bs.claim("w", 2, "q", where=where), bs.claim("a", a, 2, assume=assume), bs.claim("l", [2], entries)]
    assert list(map(bool, claims)) == [False] * 3 + [True] * 3


def test_a_claim_made_in_a_thread_is_recorded(tmp_path):
    (tmp_path / "threads.py").write_text(
        "import bayes_sym as bs\nfrom concurrent.futures import ThreadPoolExecutor\nbs.claim('true', 1, 1)\n"
        "with ThreadPoolExecutor(1) as pool:\n    pool.submit(lambda: bs.claim('false', 1, 2))\n",
        "utf-8",
    )
    assert [(bool(each), each.line) for each in load(tmp_path / "threads.py")[0].claims] == [(True, 3), (False, 5)]
