"""What jobs and periods have used."""
import csv
import io

import pytest

from harness import until

HOUR = 3600 * 10**6
NEW_YEAR = 1_767_225_600 * 10**6  # 2026, in UTC.
POLICY = "resources: {fea: {total: 9}, gpu: {per_host: {'*': 4}}}\nshares: {projects: {physics: 1}}\n"


def backdate(nj, job, start_hours, hours, cpu_hours=0):
    start = NEW_YEAR + int(start_hours * HOUR)
    nj.sql(
        f"UPDATE nightjar_data.attempts SET started_us = {start}, ended_us = {start + int(hours * HOUR)},"
        f" cpu_us = {int(cpu_hours * HOUR)}, waited_us = 60000000 WHERE job = {job}"
    )


def bill(nj, start, end):
    said = nj.ok(f"nightjar report --from {start} --to {end} --by project,queue --csv", env={"TZ": "UTC"})
    return {row.pop("project"): row for row in csv.DictReader(io.StringIO(said))}


def figures(row, names):
    return [pytest.approx(float(row[name]), abs=1e-6) for name in names.split()]


def test_a_period_is_split_at_its_edges_and_comes_to_the_same_after_pruning(own):
    own.apply(POLICY)
    across = own.submit("true", "-P physics -pe smp 2 -l gpu=1,fea=3")
    short = own.submit("true", "-t 1-2500 -o /dev/null -j y")
    evicted, gate = own.running("-P physics -r y -l fea=1")
    own.ok(f"qmod -rj {evicted}")
    gate.arrival()
    own.ok(f"qdel {evicted}")
    own.wait(across, short, evicted)
    backdate(own, across, -1, 4, cpu_hours=6)
    backdate(own, short, 0.3, 0.01)
    backdate(own, evicted, 5, 2)

    periods = [("2025-12", "2026-01"), ("2026-01", "2026-02"), ("2026-01-01T00:15", "2026-01-01T00:30")]
    december, january, quarter = before = [bill(own, *period) for period in periods]
    hours = "attempts mean_wait_s slot_hours cpu_hours gpu_hours fea_hours"
    assert figures(december["physics"], hours) == [1, 60, 2, 1.5, 1, 3]
    assert figures(january["physics"], hours) == [2, 60, 6 + 2, 4.5, 3, 9 + 2]
    assert figures(january["physics"], "evicted_slot_hours evicted_fea_hours") == [2, 2]
    assert figures(quarter[""], "attempts slot_hours") == [2500, 25]

    own.apply(POLICY + "storage: {history: 1s}")
    until(lambda: own.sql("SELECT count(*) FROM nightjar.attempts") == ["0"])
    assert [bill(own, *period) for period in periods] == before
    assert int(own.sql("SELECT count(*) FROM nightjar_data.ledger")[0]) < 10
    assert "past the policy's `history`" in own.fails(f"nightjar retry {evicted}")
    assert int(own.submit("true", f"--after-ok {across}")) == int(evicted) + 1


def test_a_running_task_counts_so_far(own):
    own.running("-pe smp 3")
    (row,) = own.json("nightjar report")["rows"]
    assert row["attempts"] == 1 and row["slot_hours"] > 0
    assert "Nothing ran" in own.ok("nightjar report --from 2020-01 --to 2020-02")
    assert "period is empty" in own.fails("nightjar report --from 2020-01-01 --to 2020-01-01")


def test_a_jobs_report_has_its_speed_up_failures_and_advice(nj):
    job = nj.ok("nightjar sweep -terse --repeat 42", stdin="exit $((SGE_TASK_ID > 40 ? 7 : 0))").split(".")[0]
    nj.wait(job)
    assert "too short" in (said := nj.ok(f"nightjar report {job}")) and "--chunk" in said
    backdate(nj, job, 0, 2, cpu_hours=1)
    report = nj.json(f"nightjar report {job}")
    assert (report["elapsed_s"], report["speed_up"], report["efficiency"]) == (7200, 40, pytest.approx(40 / 84))
    assert [(each["cause"], each["attempts"]) for each in report["failures"]] == [("exited with status 7", 2)]
    assert not [line for line in report["advice"] if "too" in line]
