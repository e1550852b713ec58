"""A race against a peer, and how it is timed."""

import compileall
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nofluke


@dataclass(frozen=True)
class Race:
    """One job done by us and by a peer.

    Attributes:
        name: The job.
        peer: Who we race.
        target: The least acceptable ratio of the peer's time to ours.
        setup: Given a scratch folder, makes the data and returns two functions of no arguments:
            ours and the peer's. It imports the peer.
        memory: The most MiB that our side may use. It then runs through `command`.
    """

    name: str
    peer: str
    target: float
    setup: Callable
    memory: float | None = None


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_mib: float


def command(*words):
    """A function that runs a whole process of this environment and reports its peak memory."""
    # An installed package is compiled; a checkout may not be.
    compileall.compile_dir(Path(nofluke.__file__).parent, quiet=1)
    program = [str(Path(sys.executable).parent / words[0]), *map(str, words[1:])]

    def run():
        # GNU time measures the child alone; `wait4` would count what it inherits from us.
        done = subprocess.run(["time", "-f", "%e %M", *program], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, kib = done.stderr.split()[-2:]
        return Process(float(seconds), int(kib) / 1024)

    return run


def best_times(*jobs, seconds=2.0):
    """Each job's best warm time. They take turns, so that drift in the machine hits all alike."""
    for job in jobs:
        job()
    best, rounds, began = [float("inf")] * len(jobs), 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < seconds or (rounds < 5 and spent < 5 * seconds):
        for i, job in enumerate(jobs):
            turn = time.perf_counter()
            while (start := time.perf_counter()) - turn < seconds / 10:
                job()
                best[i] = min(best[i], time.perf_counter() - start)
        rounds += 1
    return best


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
