"""A real Dask cluster on loopback, a fork, threads and a read-only installation."""

import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import nofluke as nf

X = np.random.default_rng(0).lognormal(size=20_000)


@pytest.fixture
def cluster(tmp_path):
    """A client, and the two worker processes."""
    distributed = pytest.importorskip("distributed")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", tmp_path / "scheduler.json"]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *words, *shared], stderr=subprocess.DEVNULL)
        for words in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with distributed.Client(
            scheduler_file=shared[-1], timeout=60, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_answer_even_if_a_worker_dies(cli, cluster, tmp_path):
    client, workers = cluster
    np.savetxt(tmp_path / "x.txt", X[:3000])
    words = "estimate", tmp_path / "x.txt", "--method", "percentile", "--json"
    assert cli(*words, "--scheduler", client.scheduler.address).json == cli(*words).json

    def slow_mean(x):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(0.001)
        return x.mean()

    options = {"method": "percentile", "resamples": 2000}
    with ThreadPoolExecutor(1) as background:
        remote = background.submit(nf.bootstrap, X[:200], slow_mean, executor=client, **options)
        while not ((tmp_path / str(workers[0].pid)).exists() or remote.done()):
            time.sleep(0.005)
        assert not remote.done()
        workers[0].kill()
        found = remote.result(timeout=120)
    assert np.array_equal(
        found.resamples, nf.bootstrap(X[:200], lambda x: x.mean(), **options).resamples
    )


def test_an_unreachable_scheduler(cli):
    pytest.importorskip("distributed")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        run = cli("estimate", "4/5", "--scheduler", f"127.0.0.1:{unanswered.getsockname()[1]}")
    assert (run.status, "No Dask scheduler answers" in run.err) == (2, True)


def answer(_=None):
    drawn = nf.bootstrap(X, "mean", method="percentile", resamples=2000)
    return drawn.low, nf.compare(X[:500], X[500:1000], cluster=np.arange(500) % 20).p_value


def test_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(answer, range(8))) == {answer()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork():
    before, context = answer(), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(answer()), daemon=True)
    child.start()
    assert results.get(timeout=60) == before


def test_an_installation_where_nothing_can_be_cached(tmp_path):
    """Permissions do not stop root, so a file stands where each cache folder would go."""
    package = tmp_path / "nofluke"
    shutil.copytree(Path(nf.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [package, *package.rglob("*/")]:
        if folder.is_dir():
            (folder / "__pycache__").touch()
    nowhere = str(package / "__pycache__" / "home")
    code = (
        "import sys, numpy as np, nofluke as nf;"
        "x = np.random.default_rng(0).lognormal(size=200_000);"
        "p = nf.permutation_test(x, x[::-1] + 1, paired=True).p_value;"
        "print(p, 'numba' in sys.modules, nf.__file__)"
    )
    places = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=places, capture_output=True, text=True)
    p, compiled, home = done.stdout.split() or pytest.fail(done.stderr)
    assert (0 < float(p) < 0.001, compiled, Path(home).parent) == (True, "True", package)


def test_the_number_of_threads_changes_no_digit():
    code = (
        "import numpy as np, nofluke as nf;"
        "a, b, y = np.random.default_rng(0).lognormal(size=(3, 30_000));"
        "jobs = dict(mean=None, iqm=None, p95=None, rmse=y, spearman=y, roc_auc=y > 1);"
        "print([nf.compare(a, b, metric=m, truth=t).to_dict() for m, t in jobs.items()])"
    )
    one, two = (
        subprocess.check_output(
            [sys.executable, "-c", code],
            env={**os.environ, "OPENBLAS_NUM_THREADS": threads, "NUMBA_NUM_THREADS": threads},
        )
        for threads in "12"
    )
    assert one == two
