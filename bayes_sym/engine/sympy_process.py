"""Asking SymPy in another process, which is started on first use and replaced whenever it has to be stopped."""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

START_SECONDS = 20
_POLL_SECONDS = 0.1  # a wait without end would not see Ctrl-C on Windows


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("sympy_worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,  # a buffer has a lock, which a fork could copy while it is held
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
            start_new_session=True,  # Ctrl-C at the terminal is for the parent
        )
        self.answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout is not None
        with suppress(EOFError, OSError, ValueError), self.process.stdout as source:
            while size := int.from_bytes(_read(source, 8)):
                self.answers.put(_read(source, size))
        self.answers.put(None)

    def send(self, question: bytes) -> None:
        assert self.process.stdin is not None
        message = memoryview(pickle.dumps(question))
        while message:
            message = message[self.process.stdin.write(message) :]

    def receive(self, seconds: float) -> bytes:
        """It raises an `OSError` if the worker is late or has died."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            with suppress(queue.Empty):
                if (answer := self.answers.get(timeout=min(left, _POLL_SECONDS))) is None:
                    raise BrokenPipeError
                return answer
        raise TimeoutError

    def stop(self) -> None:
        assert self.process.stdin is not None
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()


def _read(source: Any, size: int) -> bytes:
    found = b""
    while len(found) < size:
        if not (more := source.read(size - len(found))):
            raise EOFError
        found += more
    return found


def _loaded(answer: bytes) -> Any:
    try:
        return pickle.loads(answer)
    except Exception:  # SymPy cannot rebuild every object that it makes
        return None


class Service:
    """One worker, which threads use in turn."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.worker: _Worker | None = None

    def ask(self, total: Any, seconds: float) -> tuple[Any, float]:
        """`total.doit()`, or None; and the seconds that it took, without those of waiting for the worker."""
        try:
            question = pickle.dumps((total, seconds))
        except (pickle.PicklingError, AttributeError, TypeError):  # a function class that the user made locally
            return None, 0
        with self.lock:
            answered = False
            try:
                worker = self._ready()
                started = time.monotonic()
                worker.send(question)
                answer, answered = worker.receive(seconds), True
                return _loaded(answer), time.monotonic() - started
            except OSError:
                return None, seconds
            finally:
                if not answered:
                    self.stop()

    def _ready(self) -> _Worker:
        if self.worker is not None and self.worker.process.poll() is not None:
            self.stop()
        if self.worker is None:
            if not sys.executable or getattr(sys, "frozen", False):
                raise FileNotFoundError("there is no Python interpreter to start")
            self.worker = _Worker()
            self.worker.receive(START_SECONDS)
        return self.worker

    def stop(self) -> None:
        worker, self.worker = self.worker, None
        if worker is not None:
            worker.stop()

    def disown(self) -> None:
        """In a forked child: leave the worker to the parent, and hold no pipe that would keep it alive."""
        worker, self.worker, self.lock = self.worker, None, threading.Lock()
        if worker is not None:
            worker.process.returncode = 0  # it is not ours to wait for
            for pipe in filter(None, (worker.process.stdin, worker.process.stdout)):
                pipe.close()


service = Service()
atexit.register(service.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=service.disown)
