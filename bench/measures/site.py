"""What the measures share: clusters that are torn down afterwards, accounts, and ways to time."""

import importlib
import os
import pwd
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/system"))
harness, namespaces, rest = (importlib.import_module(name) for name in ("harness", "network", "rest"))
setattr(harness, "TIMEOUT", 1800)

Figures = Iterator[tuple[str, str]]
FIRST_UID = 40000
QUIET = "-o /dev/null -j y"


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def spread(times: list[float]) -> str:
    p99 = f"p99 {1000 * sorted(times)[len(times) * 99 // 100 - 1]:.1f}, " if len(times) >= 100 else ""
    return f"{1000 * statistics.median(times):.1f} ms (median of {len(times)}; {p99}slowest {1000 * max(times):.1f})"


def resident_kib(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)


class Site(ExitStack):
    def __init__(self, programs: Path, base: Path) -> None:
        super().__init__()
        self.programs, self.base = programs, base

    def network(self) -> Any:
        made = namespaces.Network(self.programs, Path(tempfile.mkdtemp(dir=self.base)))
        self.callback(made.close)
        return made

    def cluster(self, slots: int) -> Any:
        made = harness.Cluster(self.programs, Path(tempfile.mkdtemp(dir=self.base))).up(f"--slots {slots}")
        self.callback(made.ok, "nightjar down --kill")
        made.write("job.sh", f"#!/bin/sh\n#$ {QUIET}\ntrue\n")
        return made

    def accounts(self, count: int) -> None:
        """Only the benchmark's own mount namespace sees them."""
        assert not any(FIRST_UID <= account.pw_uid < FIRST_UID + count for account in pwd.getpwall())
        lines = (f"bench{number}:x:{FIRST_UID + number}:100::/tmp:/bin/sh\n" for number in range(count))
        (self.base / "passwd").write_text(Path("/etc/passwd").read_text() + "".join(lines))
        subprocess.run(["mount", "--bind", self.base / "passwd", "/etc/passwd"], check=True)
        self.callback(lambda: subprocess.run(["umount", "/etc/passwd"], check=True))

    def background(self, cluster: Any, command: str, **options: object) -> Any:
        process = self.enter_context(cluster.start(command, stderr=None, **options))
        self.callback(process.kill)
        return process

    def hosts(self, cluster: Any, count: int, slots: int) -> Any:
        """Simulated ones. Each line of the result's output says that all are connected."""
        process = self.background(cluster, f"nightjar-load hosts {count} {slots}")
        assert process.stdout.readline()
        return process


def fill(cluster: Any, jobs: int, options: str, users: int = 1) -> None:
    cluster.ok(f"nightjar-load submit {FIRST_UID if users > 1 else 0} {users} {max(users, 64)} {jobs} {options} job.sh")


def quickly(cluster: Any, *words: str) -> float:
    """The time of a command, with less of Python's own in it than `ok` has."""
    output = [(os.POSIX_SPAWN_OPEN, 1, "/dev/null", os.O_WRONLY, 0)]
    program, variables = str(cluster.programs / words[0]), {"NIGHTJAR_DIR": str(cluster.dir)}
    start = time.perf_counter()
    assert os.waitpid(os.posix_spawn(program, words, variables, file_actions=output), 0)[1] == 0, words
    return time.perf_counter() - start
