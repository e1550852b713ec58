"""Where the work runs: threads, processes, Dask, a forked child, a read-only installation."""

import io
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import nofluke as nf
from nofluke.resampling import progress
from nofluke.resampling.chunks import run_chunks

X, Y = np.random.default_rng(0).normal(size=(2, 3000))


def everything(executor=None):
    options = {"resamples": 1500, "executor": executor}
    few = {**options, "resamples": 100}
    return np.concatenate(
        [
            nf.bootstrap(X, **options).resamples,
            nf.bootstrap(X, strata=Y > 0, **options).resamples,
            nf.bootstrap(X, lambda x: x.std(), method="percentile", **few).resamples,
            nf.permutation_test(X, Y, paired=True, **options).distribution.draws,
        ]
    )


@pytest.fixture(scope="module")
def local():
    return everything()


@pytest.mark.parametrize("threads", ["1", "5"])
def test_the_number_of_threads_changes_nothing(local, threads, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
    assert np.array_equal(everything(), local)


def test_a_pool_of_fresh_processes_gives_the_local_result(local):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert np.array_equal(everything(pool), local)


def test_dask_gives_the_local_result(local):
    from distributed import Client

    with Client(
        processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        assert np.array_equal(everything(client), local)
        assert np.array_equal(everything(client.get_executor()), local)


def test_it_works_from_several_threads_and_on_their_pool(local):
    with ThreadPoolExecutor(3) as pool:
        results = [*pool.map(everything, [None] * 3), everything(pool)]
    assert all(np.array_equal(result, local) for result in results)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_it_works_after_a_fork(local):
    def child():
        sys.exit(not np.array_equal(everything(), local))

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


def test_what_cannot_run_the_work_is_refused():
    with pytest.raises(nf.InputError, match="takes a concurrent"):
        nf.bootstrap(X, executor=4)
    lock = threading.Lock()
    with ProcessPoolExecutor(1) as pool, pytest.raises(nf.InputError, match="cannot be sent"):
        nf.bootstrap(X, lambda x: lock and x.mean(), method="percentile", executor=pool)


def run(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_small_jobs_do_not_import_numba():
    script = """
import sys, numpy as np, nofluke as nf
x = np.random.default_rng(0).random(500)
nf.bootstrap(x), nf.bootstrap(x, "median"), nf.bootstrap(x, cluster=np.arange(500) % 50)
nf.permutation_test(x, x[::-1], paired=True), nf.permutation_test(x, x + 1, paired=False)
print("numba" in sys.modules)
"""
    assert run(script) == "False"


def test_kernels_call_each_other_and_need_no_folder_to_cache_in():
    # Code from `python -c` has no file, which Numba reports as it does a read-only installation.
    script = """
from nofluke.resampling.kernels import kernel
@kernel
def double(x):
    return 2 * x
@kernel
def total(n):
    return sum([double(i) for i in range(n)])
print(total(10))
"""
    assert run(script) == "90"


def test_an_interrupt_abandons_the_remaining_chunks(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    started, release = [], threading.Event()

    def job(part, _):
        started.append(part)
        if part.start == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(60)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_chunks(job, 1000, 1)
    finally:
        signal.signal(signal.SIGINT, handler)
        release.set()
    assert len(started) <= 3


@pytest.mark.parametrize(
    ("terminal", "step", "shown"), [(True, 0.3, True), (True, 0.01, False), (False, 0.3, False)]
)
def test_the_bar_shows_only_in_a_terminal_and_after_a_second(monkeypatch, terminal, step, shown):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    clock = itertools.count(0, step)
    monkeypatch.setattr(progress, "time", type("Time", (), {"monotonic": clock.__next__}))
    assert list(progress.tracked(range(10), 10, "Working")) == list(range(10))
    text = stream.getvalue()
    assert ("Working [############------------] 50%, 2 s left" in text) == shown
    assert text.endswith(" \r") if shown else not text
