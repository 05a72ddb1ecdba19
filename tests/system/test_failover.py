"""Losing the scheduler, or its database."""
import glob
import os
import shutil
import signal

import pytest

from harness import is_alive, kill, until

PROGRAMS = max(glob.glob("/usr/lib/postgresql/*/bin"), key=lambda path: int(path.split("/")[-2]))


class Database:
    """A PostgreSQL server on a machine of its own."""

    def __init__(self, network, name, primary=None):
        self.machine = network.machine(name)
        (home := self.machine.dir.parent / "postgres").mkdir()
        shutil.chown(home, "postgres")
        self.data = home / "data"
        if primary:
            self.do(f"pg_basebackup -h {primary.machine.name} -D {self.data} -R -c fast --no-sync")
        else:
            self.do(f"initdb -D {self.data} --no-sync --locale=C -E UTF8")
            with (self.data / "pg_hba.conf").open("a") as rules:
                rules.write("host all,replication all 10.77.0.0/24 trust\n")
        self.do(f"pg_ctl -D {self.data} -l {home}/log -o '-h * -k {home} -c shared_buffers=16MB' start")

    def do(self, command):
        return self.machine.ok(f"{PROGRAMS}/{command}", user="postgres")

    def sql(self, query):
        return self.do(f'psql -h {self.machine.name} -Atc "{query}"').strip()

    def stop(self):
        if (self.data / "postmaster.pid").exists():
            self.do(f"pg_ctl -D {self.data} -m immediate stop")


@pytest.fixture
def database(network):
    made = []
    yield lambda *arguments: made.append(Database(network, *arguments)) or made[-1]
    for each in made:
        each.stop()


@pytest.fixture
def pair(network, database):
    """A leader, its standby and a member, each with slots."""
    database("db")
    options = f"--database postgresql://postgres@db/postgres --slots 2 --store {network.base}/store"
    first, second = (network.machine(name).lead(options) for name in ("first", "second"))
    return first, second, network.machine("node").join(first)


def start_array(cluster, user):
    """Starts tasks that each note their run, and returns once the one that waits for the gate has arrived."""
    gate = cluster.gate()
    script = f"echo $SGE_TASK_ID >>runs; [ $SGE_TASK_ID != 50 ] || {{ {gate.script}; }}"
    job = cluster.submit(script, "-t 1-1500 -o /dev/null -j y", user=user)
    gate.arrival()
    return job, gate


def expect_each_task_once(cluster, job):
    assert cluster.wait(job)
    assert sorted(map(int, cluster.read("runs").split())) == list(range(1, 1501)) and len(cluster.records(job)) == 1500


def test_the_standby_takes_over_and_hosts_and_commands_follow(pair, users):
    first, second, node = pair
    assert second.json("nightjar status")["leader"] == "first" and second.output("echo hi") == "hi\n"
    job, gate = start_array(node, users[0])
    with first.start(f"nightjar wait {job}") as waiter:
        kill(first.pid("schedd"))
        gate.open()
        assert waiter.wait() == 0
    expect_each_task_once(node, job)
    for host in ("first", "second", "node"):
        assert first.output("hostname", f"-l h={host}") == f"{host}\n"
    assert "stands by for second" in first.ok("nightjar up")
    second.ok("nightjar down")
    assert node.output("hostname", "-l h=node", user=users[0]) == "node\n"
    assert node.json("nightjar status")["leader"] == "first"


def test_a_paused_leader_that_wakes_can_neither_write_nor_dispatch(pair, users):
    first, second, node = pair
    job, gate = start_array(node, users[0])
    paused = first.pid("schedd")
    os.kill(paused, signal.SIGSTOP)
    try:
        # It is asked of the paused leader, which will still find it on waking.
        once = first.submit("echo ran >>once")
        assert second.json("nightjar status")["leader"] == "second"
    finally:
        os.kill(paused, signal.SIGCONT)
    until(lambda: "stands by" in (first.dir / "log/schedd.log").read_text())
    gate.open()
    expect_each_task_once(first, job)
    assert first.wait(once) and first.read("once") == "ran\n" and is_alive(paused)
    assert (
        first.sql("SELECT count(*) FROM nightjar.jobs") == ["2"] and first.json("nightjar status")["leader"] == "second"
    )


def test_promoting_a_synchronous_standby_loses_nothing(network, database, users):
    primary = database("db1")
    replica = database("db2", primary)
    primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
    primary.sql("SELECT pg_reload_conf()")
    until(lambda: primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync")
    head = network.machine("head").lead("--slots 0 --database postgresql://postgres@db2,db1/postgres")
    node = network.machine("node").join(head, "--slots 4")
    job, gate = start_array(node, users[0])
    with head.start(["sh", "-c", "for n in $(seq 200); do qsub -terse -h -b y true || exit; done"]) as submitter:
        acknowledged = [submitter.stdout.readline() for _ in range(20)]
        primary.machine.unplug()
        replica.do(f"pg_ctl -D {replica.data} promote")
        acknowledged += submitter.stdout.readlines()
    gate.open()
    expect_each_task_once(head, job)
    assert len(acknowledged) == 200 and [f"{row['id']}\n" for row in head.json("qstat")] == acknowledged


def test_a_second_scheduler_on_one_machine_needs_no_options(own, new_cluster):
    own.sql("CREATE DATABASE shared")
    option = f"--slots 1 --database 'host={own.dir}/postgres user=nightjar dbname=shared'"
    first, second = new_cluster().up(option), new_cluster().up(option)
    names = [host["name"] for host in second.json("nightjar host list")]
    assert names == [os.uname().nodename, os.uname().nodename + "-2"]
    kill(first.pid("schedd"))
    assert first.output("echo $HOSTNAME", f"-l h={names[0]}") == f"{names[0]}\n"


def test_a_standby_has_the_leaders_staged_files(pair):
    first, second, _ = pair
    first.write("big", content := os.urandom(1_000_000))
    done, held = (first.submit("cp big copy", f"{hold} --input big --output copy") for hold in ("", "-h"))
    assert first.wait(done)
    kill(first.pid("schedd"))
    second.ok(f"qrls {held}")
    assert second.wait(held)
    for job in (done, held):
        second.ok(f"nightjar fetch {job} --to {job}")
        assert (second.work / job / "copy").read_bytes() == content
