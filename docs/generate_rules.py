"""Writes rules.md from the engine's rules: `python docs/generate_rules.py`."""

import inspect
from pathlib import Path

from bayes_sym.engine.rulebook import RULES, Rule

PAGE = Path(__file__).with_name("rules.md")
INTRODUCTION = """\
# Rules

The identities and moves that close an integral or a sum, in the order in which they are tried. Each matches the normal
form of the body, so the spelling of a density does not matter. An identity's conditions become a result's
`.conditions`. In the examples a, b and c are positive; the tests check each against quadrature.

What no rule closes goes to SymPy, in a separate process, when `.expr` is first read. Its answer is used only if it
agrees with quadrature at seeded points; otherwise the integral stays. `bs.settings.sympy_seconds` is its time for one
result: 2 by default, and 0 switches it off. Checking may take as long again, and starting the process is extra.

This page is written by `python docs/generate_rules.py`.
"""


def row(rule: Rule) -> str:
    statement = " ".join(inspect.cleandoc(rule.apply.__doc__).split()).replace("*", r"\*")
    body, lo, hi = rule.example
    cells = (rule.name, statement, f"`{body}` from `{lo}` to `{hi}`")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def page() -> str:
    lines = [INTRODUCTION]
    for discrete, rules in RULES.items():
        title = "Sums over k" if discrete else "Integrals over t"
        lines += [f"## {title}", "", "| rule | identity and conditions | example |", "|---|---|---|"]
        lines += [*map(row, rules), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
