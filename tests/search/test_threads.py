import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nearkin.metrics import make_metric
from nearkin.search import Searcher
from nearkin.threads import run_all, thread_count


def search(columns, n_jobs=None, searcher=None):
    points = np.random.default_rng(0).integers(0, 9, (20_000, columns)) / 10
    searcher = searcher or Searcher(points, make_metric("euclidean", points))
    return searcher, np.stack(searcher.nearest(points[:3000] + 0.05, 4, n_jobs=n_jobs))


@pytest.mark.parametrize("columns", [3, 24])
def test_eight_threads_on_one_searcher_agree_with_one(columns):
    used, alone = search(columns, n_jobs=1)
    fresh = Searcher(used.points, used.metric)
    with ThreadPoolExecutor(8) as pool:
        for _, found in pool.map(lambda n_jobs: search(columns, n_jobs, fresh), range(1, 9)):
            np.testing.assert_array_equal(found, alone)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    _, expected = search(3, n_jobs=2)

    def child():
        assert run_all(abs, [-1, -2], 2, long=True) == [1, 2]
        np.testing.assert_array_equal(search(3, n_jobs=2)[1], expected)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


def output_of(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_child_forked_while_another_thread_compiles_can_compile():
    program = """
import os, signal, threading, time
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from nearkin.metrics import make_metric
begun = threading.Event()
def compile_slowly():
    with global_compiler_lock:
        begun.set()
        time.sleep(0.5)
threading.Thread(target=compile_slowly).start()
begun.wait()
if os.fork():
    os.wait()
else:
    signal.alarm(60)
    rows = np.array([[3.0, 4.0]])
    print(make_metric("euclidean", rows).between(rows, 0 * rows))
"""
    assert output_of(program) == "[5.]\n"


def test_a_thread_can_go_on_after_the_main_one_has_ended():
    program = """
import threading
from nearkin.threads import run_all
def outlive():
    threading.main_thread().join()
    print(run_all(abs, [-1, -2], 2))
threading.Thread(target=outlive).start()
"""
    assert output_of(program) == "[1, 2]\n"


def test_ctrl_c_ends_a_search_that_would_take_hours():
    program = """
import numpy as np
from nearkin.metrics import make_metric
from nearkin.search import Searcher
rows = np.random.default_rng(0).random((500_000, 20))
try:
    Searcher(rows, make_metric("canberra", rows)).visit(rows, 1, lambda *_: print(flush=True))
except KeyboardInterrupt:
    raise SystemExit(42)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 42
        finally:
            process.kill()


@pytest.mark.parametrize("long", [False, True])
def test_an_error_reaches_the_caller_and_stops_the_other_jobs(long):
    begun = []

    def work(job):
        begun.append(job)
        return 1 / job

    with pytest.raises(ZeroDivisionError):
        run_all(work, range(10**7), 2, long=long)
    assert len(begun) < 10**7


def test_the_thread_count_follows_the_environment(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert thread_count(-2) == max(1, thread_count() - 1)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (thread_count(), thread_count(-1), thread_count(3)) == (1, 1, 3)
