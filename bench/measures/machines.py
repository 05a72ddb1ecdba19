"""Clusters of members and of donors, on machines made of namespaces."""

import importlib
import os
import pwd
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from measures.site import Figures, Site, harness, spread, timed

failover = importlib.import_module("test_failover")


def members(site: Site) -> Figures:
    network = site.network()
    head, node, *_ = network.cluster(3, slots=16)
    took = timed(lambda: head.ok("qsub -sync y -t 1-5000 -o /dev/null -j y -b y -shell n true"))
    yield "An array over three members", f"{5000 / took:.0f} tasks/s"
    user = next(account.pw_name for account in pwd.getpwall() if 1000 <= account.pw_uid < 60000)
    took = timed(lambda: node.ok(["bash", "-c", "for _ in {1..500}; do qsub -h -b y true; done"], user=user))
    yield "qsub on a member", f"{2 * took:.1f} ms"
    yield "qrsh true, to a member", spread([timed(lambda: head.ok("qrsh true")) for _ in range(30)])
    took = timed(lambda: head.ok(["sh", "-c", "head -c 500M /dev/zero | qrsh wc -c"]))
    yield "A pipe through qrsh", f"{500 / took:.0f} MiB/s"
    mpi = "qsub -sync y -o /dev/null -j y -pe mpi 48 -b y mpiexec.mpich -ppn 1 -n 3 true"
    yield "An MPI job on three members, until it has ended", spread([timed(lambda: head.ok(mpi)) for _ in range(10)])
    job = head.submit("[ $HOSTNAME != node2 ] && sleep 0.05", "-t 1-1000 -r y -o /dev/null -j y")
    assert head.wait(job)
    yield "Attempts wasted by a failing host of 16 slots, on 1,000 tasks", str(len(head.records(job)) - 1000)


def takeover(site: Site) -> Figures:
    network = site.network()
    database = failover.Database(network, "db")
    options = "--database postgresql://postgres@db/postgres --slots 0"
    pair = [network.machine(name).lead(options) for name in ("first", "second")]
    network.machine("node").join(pair[0])
    for blow in (signal.SIGKILL, signal.SIGSTOP):
        times = []
        for _ in range(5):
            leader, standby = pair
            pid = leader.pid("schedd")
            os.kill(pid, blow)
            times.append(timed(lambda: standby.ok("qsub -sync y -o /dev/null -j y -b y true")))
            if blow == signal.SIGSTOP:
                os.kill(pid, signal.SIGCONT)
            leader.up()
            pair.reverse()
        yield f"From {blow.name} of the leader until a new job has run", spread(times)
    database.stop()


def staging(site: Site) -> Figures:
    network = site.network()
    head, desktop = network.grid(1, slots=16)
    head.write("in", "a small input\n")
    head.write("job.sh", '#!/bin/sh\n#$ --input in --output out\nread -r line <in; echo "$line" >out')
    job = "-t 1-3000 job.sh"
    took = timed(lambda: head.ok(["sh", "-c", f"nightjar wait $(qsub -terse {job} | cut -d. -f1)"]))
    yield "Staged, sandboxed tasks, with an input and an output", f"{3000 / took:.0f} tasks/s"
    yield "Fetching them", f"{3000 / timed(lambda: head.ok('nightjar fetch 1 --to got')):.0f} tasks/s"
    one = "qsub -sync y job.sh"
    yield "One such task, from qsub until it is fetched", spread([timed(lambda: head.ok(one)) for _ in range(30)])

    head.ok(["sh", "-c", "head -c 1G /dev/urandom >big && sync && sleep 2"])
    large = "qsub -sync y --input big -b y test -s big"
    upload = timed(lambda: head.ok("qsub -h --input big -b y test -s big"))
    download = timed(lambda: head.ok(["sh", "-c", "qrls test && nightjar wait test"]))
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in (head.pid("schedd"), desktop.pid("execd"))]
    peaks = [int(status.split("VmHWM:")[1].split()[0]) // 1024 for status in statuses]
    yield "1 GiB of random input: qsub; from then until its task has run", f"{upload:.1f} s; {download:.1f} s"
    yield "  peak memory of schedd and execd", f"{peaks[0]} and {peaks[1]} MiB"
    yield "  the same input again", f"{1000 * timed(lambda: head.ok(large)):.0f} ms"


def busy_donor(network: Any, terms: str) -> tuple[Any, Any, list[int]]:
    cores = len(os.sched_getaffinity(0))
    head, desktop = network.grid(1, terms, slots=cores)
    job = head.submit("mkfifo go; while :; do :; done", f"-t 1-{cores}")
    return head, desktop, [harness.Staged(desktop, job, task + 1).pid() for task in range(cores)]


def freezing(site: Site) -> Figures:
    network = site.network()
    _, desktop, tasks = busy_donor(network, "idle_after: 0.3s, evict_after: 1h")
    keys, shell = desktop.open_terminal()

    def type_until_frozen() -> None:
        os.write(keys, b"ls\n")
        os.read(shell, 10)
        while not all(map(harness.is_stopped, tasks)):
            time.sleep(0.0005)

    times = []
    for _ in range(20):
        time.sleep(1)
        harness.until(lambda: not any(map(harness.is_stopped, tasks)))
        times.append(timed(type_until_frozen))
    yield "From a key on a terminal until every task is frozen", spread(times)


def foreground(site: Site) -> Figures:
    network = site.network()
    _, desktop, tasks = busy_donor(network, "on_owner: nice")
    count = ["awk", "BEGIN { for (i = 0; i < 60000000; i++) n += i }"]

    def stretch(programs: int) -> float:
        """Elapsed time over CPU time, since a virtual core's own speed varies by far more than is to be measured."""
        started = time.perf_counter()
        processes = [subprocess.Popen(count, start_new_session=True) for _ in range(programs)]
        used: float = max(sum(os.wait4(process.pid, 0)[2][:2]) for process in processes)
        return (time.perf_counter() - started) / used

    for programs in (1, len(tasks)):
        ratios = []
        for _ in range(7):
            desktop.ok("nightjar snooze 1h")
            alone = stretch(programs)
            desktop.ok("nightjar snooze off")
            ratios.append(stretch(programs) / alone)
        slowdown = 100 * (statistics.median(ratios) - 1)
        yield f"Slowdown of {programs} busy programs of another session, with a task on every core", f"{slowdown:.1f}%"
