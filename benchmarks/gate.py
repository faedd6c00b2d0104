"""Judge some folders of cases, and fail unless the answers meet the project's floor.

Usage: python benchmarks/gate.py FOLDER... [--plain]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
LEAST_CLOSED, LEAST_RIGHT = 0.98, 0.95


def shortfalls(cases: list[dict], rows: dict[str, dict]) -> list[str]:
    formulas = [case for case in cases if case.get("expected") not in (None, "undefined")]
    statuses = [rows[case["id"]]["status"] for case in formulas]
    found = [
        f"the first-course case {case['id']} is {status}"
        for case, status in zip(formulas, statuses, strict=True)
        if case["level"] == 1 and status != "right"
    ]
    if statuses.count("right") + statuses.count("bloated") < LEAST_CLOSED * len(statuses):
        found.append(f"fewer than {LEAST_CLOSED:.0%} of the formulas are closed")
    if statuses.count("right") < LEAST_RIGHT * len(statuses):
        found.append(f"fewer than {LEAST_RIGHT:.0%} of the formulas are in textbook form")
    return found


def main() -> int:
    sys.path.insert(0, str(CORPUS))
    from corpus import read

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "rows.json"
        judge = subprocess.run([sys.executable, CORPUS / "run.py", *sys.argv[1:], "--out", output], check=False)
        rows = json.loads(output.read_text(encoding="utf-8"))
    problems = shortfalls(read(path for path in sys.argv[1:] if not path.startswith("--")), rows)
    print(*problems, sep="\n")
    return judge.returncode or bool(problems)


if __name__ == "__main__":
    sys.exit(main())
