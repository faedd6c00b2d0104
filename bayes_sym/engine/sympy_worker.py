"""The program that runs SymPy's integrator in a process of its own.

It reads pickled (expression, seconds) and writes pickled answers after their lengths, the first to say it is ready.
It ends itself when its input closes or a question overruns, so that it cannot outlive its parent.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import queue
import sys
import threading
from typing import IO

GRACE_SECONDS = 1
MOST_NODES = 400  # a longer formula says less than its integral


def _listen(source: IO[bytes], questions: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            questions.put(pickle.load(source))
    finally:
        os._exit(0)


def _answer(question: bytes) -> bytes:
    import sympy as sp

    try:
        total, seconds = pickle.loads(question)
        # This watchdog needs no interpreter lock, so it also ends a call that is stuck in C.
        faulthandler.dump_traceback_later(seconds + GRACE_SECONDS, exit=True)
        answer = total.doit()
        return pickle.dumps(answer if sum(1 for _ in sp.preorder_traversal(answer)) <= MOST_NODES else None)
    except Exception:  # SymPy fails in every way, and each means the same
        return pickle.dumps(None)
    finally:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    questions: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, questions), daemon=True).start()
    import sympy as sp

    t = sp.Symbol("t")
    sp.integrate(sp.exp(-t) * sp.sqrt(t), (t, 0, sp.oo))  # builds the Meijer table before any clock runs
    answer = pickle.dumps(None)
    while True:
        answers.write(len(answer).to_bytes(8) + answer)
        answers.flush()
        answer = _answer(questions.get())


if __name__ == "__main__":
    main()
