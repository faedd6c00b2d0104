"""Judge random problems, and fail if one shows a fault.

Usage, in benchmarks/: python -m hunt SEED [--count 10000] [--first 0] [--seconds 4]
"""

import argparse
import math
import multiprocessing
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator

import bayes_sym as bs
from bayes_sym.engine import search
from hunt.findings import FAULTS, Finding
from hunt.judge import findings
from hunt.questions import drawn

SECONDS_TO_WASTE = 0.15  # on searches that find nothing; the integral then stays, and its number is judged
QUIET = (
    "right formula",
    "right number",
    "rightly none",
    "rightly proved",
    "rightly refuted",
    "undecided",
    "beyond its conditions",
)


def work(seeds: list[str], seconds: float, pipe) -> None:
    """Send the findings, and None after each problem. A step that overruns its processor time ends the process."""
    bs.settings.sympy_seconds, search.SECONDS_TO_WASTE, deadline = 0, SECONDS_TO_WASTE, math.inf

    def watch() -> None:
        while time.process_time() < deadline:
            time.sleep(0.1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    for seed in seeds:
        for finding in findings(drawn(seed)):
            deadline = time.process_time() + seconds
            pipe.send(finding)
        pipe.send(None)


def judged(seeds: list[str], seconds: float) -> Iterator[Finding]:
    """A finding for each seed. One process works at a time, and it is replaced when a step overruns."""
    done = 0
    while done < len(seeds):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        worker = multiprocessing.Process(target=work, args=(seeds[done:], seconds, sender), daemon=True)
        worker.start()
        sender.close()
        last = Finding("out of time")
        try:
            while done < len(seeds) and receiver.poll(10 * seconds):  # a call into C holds up the watch
                if (finding := receiver.recv()) is None:
                    done += 1
                    yield last
                last = finding or Finding("out of time")
        except EOFError:
            worker.join()
            last = Finding("crash", "the process died") if worker.exitcode else last
        finally:
            worker.kill()
            worker.join()
        if done < len(seeds):
            done += 1
            yield last


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed")
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first problem")
    parser.add_argument("--seconds", type=float, default=4, help="the processor time for one step of a problem")
    args = parser.parse_args()
    seeds = [f"{args.seed}:{index}" for index in range(args.first, args.first + args.count)]
    counts, start = Counter[str](), time.monotonic()
    before = start
    for seed, (status, detail) in zip(seeds, judged(seeds, args.seconds), strict=True):
        counts[status] += 1
        spent, before = time.monotonic() - before, time.monotonic()
        if status not in QUIET or detail or spent > args.seconds:
            print(f"{status} | {seed} | {spent:.1f} s | {drawn(seed)}\n    {detail}", flush=True)
        if counts.total() % 100 == 0:
            print(f"so far | {dict(counts)}", file=sys.stderr, flush=True)
    print(*(f"{count:6} {status}" for status, count in counts.most_common()), sep="\n")
    print(f"{len(seeds):6} problems in {time.monotonic() - start:.0f} s, {sum(os.times()[:4]):.0f} s of processor time")
    return any(counts[status] for status in FAULTS)


if __name__ == "__main__":
    sys.exit(main())
