"""The real scheduler and database at sizes that no one machine could run, with simulated hosts and users."""

import random
import statistics
import time
from typing import Any

from measures.site import FIRST_UID, Figures, Site, cpu_seconds, fill, harness, quickly, resident_kib, spread, timed

BUSY_POLICY = """
windows: {always: {open: ["mon 00:00 - sun 23:59"]}}
queues: {all.q: {order: fair-share, backfill: true, window: always}}
limits: [{per: user, slots: 200}]
"""


def instant_rate(cluster: Any, tasks: int) -> str:
    return f"{tasks / timed(lambda: cluster.wait(cluster.submit('true', f'-N instant -t 1-{tasks}'))):,.0f} tasks/s"


def restart(cluster: Any) -> float:
    harness.kill(cluster.pid("schedd"))
    return timed(cluster.up)


def table_mib(cluster: Any, pattern: str) -> int:
    tables = f"pg_class WHERE relnamespace = 'nightjar_data'::regnamespace AND relkind = 'r' AND relname ~ '{pattern}'"
    return int(cluster.sql(f"SELECT sum(pg_total_relation_size(oid))::bigint >> 20 FROM {tables}")[0])


def dispatch(site: Site) -> Figures:
    cluster = site.cluster(0)
    site.hosts(cluster, 100, 64)
    yield "A million instant tasks on 100 hosts of 64 slots", instant_rate(cluster, 1_000_000)


def history(site: Site) -> Figures:
    cluster = site.cluster(0)
    hosts = site.hosts(cluster, 100, 64)
    yield "Restart, with no history", f"{restart(cluster):.2f} s"
    hosts.stdout.readline()
    for million in range(1, 11):
        rate = instant_rate(cluster, 1_000_000)
        assert cluster.wait(cluster.submit("true", "-N instant"))
        if million in (1, 5, 10):
            yield f"Million number {million}", f"{rate}; the live tables take {table_mib(cluster, '^live')} MiB"
    yield "History takes", f"{table_mib(cluster, '^attempts')} MiB"
    yield "qacct -j of a job", spread(
        [quickly(cluster, "qacct", "-j", str(2 * random.randint(1, 10))) for _ in range(100)]
    )
    asked = (["-j", str(2 * random.randint(1, 10) - 1), "-t", str(random.randint(1, 10**6))] for _ in range(100))
    yield "qacct -j of one task among a million", spread([quickly(cluster, "qacct", *words) for words in asked])
    yield "Restart", f"{restart(cluster):.2f} s"


def hosts(site: Site) -> Figures:
    cluster = site.cluster(0)
    start = time.perf_counter()
    simulated = site.hosts(cluster, 10_000, 50)
    yield "10,000 hosts join in", f"{time.perf_counter() - start:.0f} s"
    job = cluster.submit("true", "-t 1-500000")
    start = time.perf_counter()
    while cluster.json("nightjar top")["overview"]["used_slots"] < 500_000:
        time.sleep(0.5)
    took = time.perf_counter() - start
    yield "500,000 tasks start in", f"{took:.0f} s"
    time.sleep(25)
    schedd = cluster.pid("schedd")
    before = cpu_seconds(schedd)
    time.sleep(45)
    share = (cpu_seconds(schedd) - before) / 45
    yield "schedd while nothing changes", f"{share:.1%} of a core, {resident_kib(schedd) >> 10} MiB"
    harness.kill(schedd)
    yield "From a restart until all are back", f"{timed(lambda: (cluster.up(), simulated.stdout.readline())):.1f} s"
    assert cluster.json("nightjar top")["jobs"][0]["running"] == 500_000
    yield "Deleting them all", f"{timed(lambda: (cluster.ok(f'qdel {job}'), cluster.wait(job))):.1f} s"
    yield "Instant tasks on those hosts", instant_rate(cluster, 1_000_000)


def backlog(site: Site) -> Figures:
    cluster, jobs = site.cluster(0).apply(BUSY_POLICY), 1_000_000
    site.accounts(1000)
    site.hosts(cluster, 100, 64)
    before = resident_kib(cluster.pid("schedd"))
    # Each user's jobs are a class. Three slots leave one free on each host, so every pass has a gap to try to fill.
    options = "-pe smp 3 -l h_rt=1h"
    took = timed(lambda: fill(cluster, jobs, options, 1000))
    yield "A million jobs of 1,000 users are submitted at", f"{jobs / took:,.0f} a second"
    yield "schedd's memory", f"{(resident_kib(cluster.pid('schedd')) - before) * 1024 // jobs} bytes a job"
    script = str(cluster.work / "job.sh")
    for label in ("", ", during full listings"):
        if label:
            yield "qstat -u '*'", f"{quickly(cluster, 'qstat', '-u', '*'):.1f} s"
            lister = site.background(cluster, "sh -c 'while qstat -u \"*\" >/dev/null; do :; done'", user="bench1")
        yield f"qsub{label}", spread([quickly(cluster, "qsub", *options.split(), script) for _ in range(500)])
        yield f"qstat -j{label}", spread(
            [quickly(cluster, "qstat", "-j", str(random.randint(1, jobs))) for _ in range(500)]
        )
    lister.kill()
    yield "Restart", f"{restart(cluster):.1f} s"
    yield "schedd's memory after it", f"{(resident_kib(cluster.pid('schedd')) - before) * 1024 // jobs} bytes a job"


def array_rate(cluster: Any, tasks: int = 5000) -> float:
    return tasks / timed(lambda: cluster.wait(cluster.ok(f"qsub -terse -t 1-{tasks} job.sh").split(".")[0]))


def slow_database(site: Site) -> Figures:
    cluster, rates = site.cluster(64), {0: [0.0], 5000: [0.0]}
    cluster.sql("ALTER SYSTEM SET commit_siblings = 0")
    for delay in [*rates] * 5:
        cluster.sql(f"ALTER SYSTEM SET commit_delay = {delay}; SELECT pg_reload_conf()")
        rates[delay].append(array_rate(cluster))
    usual, slow = (statistics.median(each[1:]) for each in rates.values())
    yield "A real array on 64 slots, as usual and with 5 ms added to each commit", f"{usual:.0f} and {slow:.0f} tasks/s"


def flood(site: Site) -> Figures:
    cluster = site.cluster(64)
    site.accounts(1)
    gate = cluster.gate()
    script = cluster.work / cluster.write("mark.sh", f"#!/bin/sh\n#$ -o /dev/null -j y\n{gate.announce}\n")

    def latency() -> list[float]:
        times = []
        for _ in range(200):
            time.sleep(0.02)
            times.append(timed(lambda: (quickly(cluster, "qsub", str(script)), gate.arrival())))
        return times

    yield "From qsub until the script runs", spread(latency())
    loops = ("qsub -h job.sh", "qsub -h job.sh", "qstat", "qstat")
    shells = [site.background(cluster, f"sh -c 'while :; do {each} >/dev/null; done'", user="bench0") for each in loops]
    time.sleep(5)
    yield "  while another user runs two loops of qsub and two of qstat", spread(latency())
    for shell in shells:
        shell.kill()
    site.background(cluster, f"nightjar-load flood {FIRST_UID} 1 64 0 -h job.sh")
    time.sleep(2)
    yield "  while another user submits and lists on 64 connections at once", spread(latency())
