"""SymPy's turn: what is accepted from it, and the life of its process."""

import _thread
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sympy as sp

import bayes_sym as bs
from bayes_sym.engine.sympy_process import service

t, m = sp.symbols("t m")
a = sp.Symbol("a", positive=True)
UNIT = bs.Uniform(t, 0, 1)
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


class Endless:
    """A question on which the worker is stuck for good inside one call, holding the interpreter lock."""

    def __reduce__(self):
        return eval, ("type('Stuck', (), {'doit': lambda self: sum(range(10**18))})()",)


def lambert(scale=1):
    """A result that the rules leave open and SymPy closes."""
    return bs.expectation(sp.LambertW(scale * t), UNIT)


def truth(scale):
    return sp.LambertW(scale) - 1 + 1 / sp.LambertW(scale) - 1 / sp.S(scale)


@pytest.fixture(autouse=True)
def _switched_on(monkeypatch):
    monkeypatch.setattr(bs.settings, "sympy_seconds", 30)


@pytest.fixture
def pretend(monkeypatch):
    """Makes SymPy answer with a function of the total's free symbols, and lists the budgets that it was given."""

    def install(answer, spent=0.0):
        budgets = []

        def ask(total, seconds):
            budgets.append(seconds)
            return answer(*sorted(total.free_symbols, key=str)), spent

        monkeypatch.setattr(service, "ask", ask)
        return budgets

    return install


def test_a_checked_answer_is_used_and_named_in_the_steps():
    result = lambert(a)
    assert result.closed_form
    assert float(result.expr.subs(a, 3)) == pytest.approx(float(truth(3)))
    assert [step.name for step in result.steps].count("SymPy") == 1
    assert pickle.loads(pickle.dumps(result)).expr == result.expr


def test_sums():
    k, n = sp.Symbol("k"), sp.Symbol("n", positive=True, integer=True)
    result = bs.expectation(k * sp.factorial(k), bs.DiscreteUniform(k, 1, n))
    assert result.closed_form
    assert result.expr.subs(n, 4) == sp.Rational(119, 4)


def test_numbers_and_closed_results_do_not_ask(pretend):
    budgets = pretend(lambda: None)
    assert float(lambert().evalf()) == pytest.approx(float(truth(1)))
    assert UNIT.mean().expr == sp.S.Half
    assert budgets == []


def test_zero_seconds_switch_it_off(pretend):
    budgets, bs.settings.sympy_seconds = pretend(lambda: truth(1)), 0
    assert lambert().expr.has(sp.Integral)
    assert budgets == []


@pytest.mark.parametrize("seconds", [-1, float("inf"), float("nan"), "2", None])
def test_the_budget_is_a_number_of_seconds(seconds):
    with pytest.raises(bs.ModelError, match="finite number of seconds"):
        bs.settings.sympy_seconds = seconds


def test_one_budget_serves_a_whole_result(pretend):
    budgets = pretend(lambda: None, spent=20)
    assert not (lambert(1) + lambert(2) + lambert(3)).closed_form
    assert budgets == [30, 10]


@pytest.mark.parametrize(
    "answer",
    [
        lambda a: truth(a) * (1 + sp.Rational(1, 10**10)),
        lambda a: truth(a) + sp.Max(a - 20, 0),
        lambda a: sp.Piecewise((truth(a), a < 10**4), (0, True)),
        lambda a: truth(a) + sp.KroneckerDelta(a, 2),
        lambda a: truth(a) + sp.I,
        lambda a: truth(a) + sp.Symbol("C"),
        lambda a: sp.Integral(sp.LambertW(a * t), (t, 0, 1)) + 1,
        lambda a: sp.meijerg([[1], []], [[], [0]], a),
        lambda a: sp.AccumBounds(0, 1),
        lambda a: sp.oo,
        lambda a: sp.nan,
        lambda a: None,
    ],
)
def test_a_wrong_or_unusable_answer_leaves_the_integral(pretend, answer):
    budgets, result = pretend(answer), lambert(a)
    assert not result.closed_form
    assert result.expr.has(sp.Integral)
    assert len(budgets) == 1


def test_an_answer_for_one_sign_only_is_refused(pretend):
    pretend(lambda m: truth(m * sp.Abs(m)))
    assert not lambert(m**2).closed_form
    pretend(lambda m: truth(m**2))
    assert lambert(m**2).closed_form


def test_a_point_where_the_answer_divides_by_zero_is_excluded_but_has_its_number(pretend):
    pretend(lambda m: truth((m - 7) ** 2))
    result = lambert((m - 7) ** 2)
    assert result.closed_form
    assert (result.conditions.subs(m, 7), result.conditions.subs(m, 6)) == (False, True)
    assert result.evalf(subs={m: 7}) == 0


def test_an_overrun_ends_the_worker_and_the_next_result_gets_another():
    assert lambert().closed_form
    process = service.worker.process
    assert service.ask(Endless(), 0.05) == (None, 0.05)
    assert process.poll() is not None
    assert lambert().closed_form


def test_threads_share_one_worker():
    assert lambert().closed_form
    worker = service.worker
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda scale: lambert(scale).expr, (2, 3, 4)))
    assert not any(each.has(sp.Integral) for each in found)
    assert [float(each) for each in found] == pytest.approx([float(truth(scale)) for scale in (2, 3, 4)])
    assert service.worker is worker


def test_a_killed_worker_is_replaced():
    assert lambert().closed_form
    threading.Timer(0.1, service.worker.process.kill).start()
    assert service.ask(Endless(), 30)[0] is None
    assert lambert().closed_form
    service.worker.process.kill()
    service.worker.process.wait()
    assert lambert().closed_form


def test_ctrl_c_leaves_the_library_usable():
    assert lambert().closed_form
    process, timer = service.worker.process, threading.Timer(0.2, _thread.interrupt_main)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        service.ask(Endless(), 30)
    signal.signal(signal.SIGINT, before)
    assert process.poll() is not None
    assert lambert().closed_form


@POSIX
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_forked_child_starts_a_worker_of_its_own():
    assert lambert().closed_form
    worker = service.worker
    if (child := os.fork()) == 0:
        status = 1
        try:
            status = int(not lambert(2).closed_form or service.worker is worker)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert lambert(3).closed_form
    assert service.worker is worker


PARENT = """
import pickle, sys, sympy, bayes_sym
assert "bayes_sym.engine.sympy_process" not in sys.modules and bayes_sym.settings.sympy_seconds == 2
from bayes_sym.engine.sympy_process import service
assert service.ask(sympy.S.One, 30)[0] == 1
if sys.argv[1] == "stuck":
    service.worker.send(bytes.fromhex(sys.argv[2]))
print(service.worker.process.pid, flush=True)
sys.stdin.read()
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("state", ["idle", "stuck"])
def test_no_worker_outlives_a_killed_parent(state):
    command = [sys.executable, "-c", PARENT, state, pickle.dumps((Endless(), 0.1)).hex()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        time.sleep(0.1)
        parent.kill()
    for _ in range(600):
        if not is_running(pid):
            return
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    pytest.fail("the worker is still running")
