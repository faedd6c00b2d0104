"""Time SymPy, Maxima and bayes_sym on each case in turn, so that all three meet the same machine.

Usage: python benchmarks/side_by_side.py benchmarks/corpus/cases [--out FILE] [--known FILE]
"""

import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

import sympy as sp

sys.path.insert(0, str(Path(__file__).parent / "corpus"))

from corpus import UNDEFINED
from harness import arguments, chosen, isolated
from peers import ask_maxima, ask_sympy
from run import judge, summary

PEERS = {"sympy": ask_sympy, "maxima": ask_maxima}


def main() -> None:
    parser = arguments(__doc__, seconds=10)
    parser.add_argument("--known", help="an earlier --out: a peer is asked only what it got right there")
    args = parser.parse_args()
    raws = [raw for raw in chosen(args) if raw.get("expected") not in (None, UNDEFINED)]
    tables = json.loads(Path(args.known).read_text(encoding="utf-8")) if args.known else {name: {} for name in PEERS}
    t, a = sp.symbols("t a", positive=True)
    sp.simplify(sp.integrate(t**a * sp.exp(-t), (t, 0, sp.oo)))  # builds SymPy's tables off the clock
    rows = {}
    for raw in raws:
        for name, ask in PEERS.items():
            if not args.known or tables[name][raw["id"]]["status"] == "right":
                tables[name][raw["id"]] = isolated(partial(ask, raw), args.seconds)
        rows[raw["id"]] = isolated(partial(judge, raw, False), 6 * args.seconds)
    times = {
        name: {k: table[k]["seconds"] for k in rows if table[k]["status"] == "right"} for name, table in tables.items()
    }
    for name, table in tables.items():
        counts = dict(Counter(row["status"] for row in table.values()))
        print(f"{name}: {counts}, median {median(times[name].values()) * 1e3:.0f} ms")
    solved = set().union(*times.values())
    slower = [k for k in solved if any(own.get(k, args.seconds) < rows[k].get("seconds", 0) for own in times.values())]
    print(f"bayes_sym is slower than a peer on {len(slower)} of the {len(solved)} cases that one gets right")
    print(summary(raws, rows, tables))
    if args.out:
        Path(args.out).write_text(json.dumps(tables, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
