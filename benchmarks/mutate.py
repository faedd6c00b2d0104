"""Make one slip at a time in the true claims of some derivation files, and fail if a false one passes.

Usage: python benchmarks/mutate.py PATH... [--each N]
"""

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator

import sympy as sp

import bayes_sym as bs
from bayes_sym.claims import Claim, load
from bayes_sym.inference.sufficiency import SufficientStatistic
from bayes_sym.notation import read_latex

ACCEPTED = {
    True: "still true",
    False: "PASSED",
    None: "accepted, in matrices or a sufficient statistic: check it by hand",
}
OPPOSITES = {"+": "-", "-": "+", r"\max": r"\min", r"\min": r"\max", "<": ">", ">": "<"}
TOKEN = re.compile(r"\\(?:text|mathrm|operatorname)\{[^}]*\}|\\[a-zA-Z]+|\d+\.\d+|.")
SUBJECT = re.compile(r"[^=]*?(?:=|\\propto|\\sim|\\approx)")


def of_formula(formula: sp.Basic, symbols: list[sp.Symbol]) -> Iterator[sp.Basic]:
    """The formula with one leaf changed, one term or factor dropped or negated, or one maximum made a minimum."""
    if formula.is_Symbol and formula in symbols:
        yield from (formula + 1, symbols[symbols.index(formula) - 1])
    elif formula.is_Number:
        yield formula + 1
    elif isinstance(formula, sp.Max | sp.Min):
        yield (sp.Min if isinstance(formula, sp.Max) else sp.Max)(*formula.args)
    elif isinstance(formula, sp.Indexed):
        yield from (formula + 1, formula.base[(1,) * len(formula.indices)])
        return
    elif isinstance(formula, sp.MatrixSymbol):
        yield 2 * formula
        return
    for index, part in enumerate(formula.args):
        changes = [[changed] for changed in of_formula(part, symbols)]
        changes += [[], [-part]] if formula.is_Add else [[]] if formula.is_Mul else []
        for change in changes:
            try:
                yield formula.func(*formula.args[:index], *change, *formula.args[index + 1 :])
            except (TypeError, ValueError, AttributeError, IndexError):  # SymPy refuses it
                continue


def of_latex(source: str) -> Iterator[str]:
    """The text with one sign, digit, letter or index changed. What it calls its subject stays."""
    start = subject.end() if (subject := SUBJECT.match(source)) else 0
    tokens = TOKEN.findall(source[start:])
    letters = sorted({token for token in tokens if len(token) == 1 and token.isalpha() and token != "e"})
    for index, token in enumerate(tokens):
        changes = [OPPOSITES[token]] if token in OPPOSITES else []
        if token[0].isdigit():  # the last place of a decimal is moved by two, since it is rounded
            changes.append(token[:-1] + str((int(token[-1]) + min(len(token), 2)) % 10))
        elif token in letters:
            changes += {letters[letters.index(token) - 1], f"{{({token} + 1)}}"} - {token}
        for change in sorted(changes):
            yield source[:start] + "".join([*tokens[:index], change, *tokens[index + 1 :]])


def mutants(claimed) -> Iterator:
    if isinstance(claimed, bool):
        yield not claimed
    elif isinstance(claimed, str):
        yield from of_latex(claimed)
    elif isinstance(claimed, dict):
        yield from ({**claimed, key: changed} for key in claimed for changed in mutants(claimed[key]))
    elif isinstance(claimed, list | tuple | sp.MatrixBase):
        entries = claimed.tolist() if isinstance(claimed, sp.MatrixBase) else claimed
        for index, entry in enumerate(entries):
            yield from ([*entries[:index], changed, *entries[index + 1 :]] for changed in mutants(entry))
    elif isinstance(claimed, bs.Result):
        yield from mutants(claimed.expr)
    elif isinstance(claimed, int | float | sp.Basic):
        formula = sp.sympify(claimed)
        symbols = sorted((s for s in formula.free_symbols if s.is_Symbol and not s.is_Matrix), key=str)
        found = dict.fromkeys(of_formula(formula, symbols))
        yield from (each for each in found if each != formula and not each.has(sp.zoo, sp.nan))


def _sides(claim: Claim, claimed) -> list[sp.Expr]:
    if isinstance(claimed, str):
        symbols = [symbol.source for symbol in getattr(claim.result, "symbols", ())] or claim.result.free_symbols
        return [side.expr for side in read_latex(claimed, symbols, claim.options.get("where", {})).sides]
    if isinstance(claimed, dict | list | tuple | sp.MatrixBase):
        return [
            s for entry in (claimed.values() if isinstance(claimed, dict) else claimed) for s in _sides(claim, entry)
        ]
    return [sp.sympify(claimed)]


def is_harmless(claim: Claim, slip) -> bool | None:
    """Whether SymPy shows that a slip changes nothing, or only a kernel's constant factor. None if it cannot tell."""
    if isinstance(claim.result, SufficientStatistic):  # any one-to-one function of it is sufficient too
        return None
    law = claim.result if isinstance(claim.result, bs.Law) else None
    is_kernel = claim.options.get("proportional") or r"\propto" in str(claim.claimed) or (law and law.proper is False)
    variables = [variable.source for variable in law.variables] if law else None
    for true, changed in zip(_sides(claim, claim.claimed), _sides(claim, slip), strict=True):
        if true != changed and true.has(sp.MatrixSymbol):
            return None
        if true != changed and (ratio := sp.simplify(changed / true)) != 1:
            if not is_kernel or ratio.is_negative or ratio.has(*variables or ratio.free_symbols):
                return False
    return True


def outcomes(paths: list, each: int) -> Iterator[tuple[str, Claim, object]]:
    """What becomes of up to `each` slips in every claim that stands. None may be "PASSED"."""
    for claim in (claim for file in load(paths) for claim in file.claims if claim.verdict):
        slips = list(mutants(claim.claimed))
        for slip in random.Random(claim.title).sample(slips, min(each, len(slips))):
            if not (verdict := claim.judge(slip)):
                yield verdict.status, claim, slip
            elif verdict.omission() and not claim.verdict.omission():
                yield "told that it omits a condition", claim, slip
            else:
                yield ACCEPTED[is_harmless(claim, slip)], claim, slip


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--each", type=int, default=sys.maxsize, help="the most slips to make in one claim")
    args = parser.parse_args()
    bs.settings.sympy_seconds = 0
    counts, claims = Counter[str](), set()
    for status, claim, slip in outcomes(args.paths, args.each):
        counts[status] += 1
        claims.add(claim)
        if status in (ACCEPTED[False], ACCEPTED[None]):
            print(f"{claim.file}:{claim.line} passes as\n    {slip}\n  for\n    {claim.claimed}", flush=True)
    print(*(f"{count:6} {status}" for status, count in counts.most_common()), sep="\n")
    print(f"{counts.total():6} slips in {len(claims)} claims")
    return "PASSED" in counts


if __name__ == "__main__":
    sys.exit(main())
