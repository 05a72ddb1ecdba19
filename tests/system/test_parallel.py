"""Jobs that span hosts, and unmodified MPI libraries."""
import subprocess

import pytest

from harness import TIMEOUT, is_alive, is_stopped, kill, until

PROGRAM = r"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank, sum;
  char host[64];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1 && rank == 2 && system(argv[1]) != 0) return 1;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  gethostname(host, sizeof host);
  printf("%s %d\n", host, sum);
  return MPI_Finalize();
}
"""
# The namespaces share one machine's memory, which the libraries must not take for a short cut.
LIBRARIES = {
    "openmpi": "mpirun.openmpi --mca btl self,tcp --mca pml ob1 --mca mpi_yield_when_idle 1 --bind-to none",
    "mpich": "UCX_TLS=tcp,self mpiexec.mpich",
}
RULES = "parallel_environments: {mpi: {allocation: fill_up}, rr: {allocation: round_robin}}\n"
QRSH = '"$SGE_ROOT/bin/$ARC/qrsh" -inherit'
LAST_HOST = '$(tail -n1 "$PE_HOSTFILE" | cut -d" " -f1)'


def compile_program(head, library):
    source = head.work / head.write("sum.c", PROGRAM)
    subprocess.run([f"mpicc.{library}", source, "-o", head.work / "sum"], check=True, umask=0o22)


def rank_on_last_host(head, options, **how):
    """Starts a job whose script waits for one command on another host."""
    gate = head.gate()
    head.write(rank := f"rank-{gate.name}", gate.script)
    job = head.submit(f"{QRSH} {LAST_HOST} sh {rank}", options, **how)
    gate.pid = gate.arrival()
    return job, gate


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_program_spans_three_hosts_and_outlives_the_daemons(network, users, library):
    head, *nodes = network.cluster(3)
    compile_program(head, library)
    gate = head.gate()
    job = head.submit(f"{LIBRARIES[library]} ./sum '{gate.script}'", "-pe mpi 5 -j y -o out", user=users[0])
    gate.arrival()
    for machine, part in ((head, "schedd"), *((node, "execd") for node in nodes)):
        kill(machine.pid(part))
        machine.up()
    gate.open()
    assert head.wait(job), head.read("out")
    lines = sorted(line for line in head.read("out").splitlines() if line.startswith("node"))
    assert [line.split()[1] for line in lines] == ["10"] * 5 and len(set(lines)) == 3
    assert [record["slots"] for record in head.records(job)] == [5]


def test_a_command_on_another_host_is_part_of_the_job(network, users):
    head, *_ = network.cluster(2, RULES)
    head.write("there", 'echo $(hostname) $(id -un) $PWD $FROM $JOB_ID; test -d "$TMPDIR" || exit; cat; exit 3')
    script = (
        f"cat $PE_HOSTFILE; export FROM=here; echo in | {QRSH} -V node2 sh there; echo $?; {QRSH} head true 2>&1 || :"
    )
    lines = head.output(script, "-pe rr 3 -N wide -soft -l h=node1", user=users[0]).splitlines()
    assert lines[:2] == ["node1 2 all.q@node1 UNDEFINED", "node2 1 all.q@node2 UNDEFINED"]
    assert lines[2:5] == [f"node2 {users[0]} {head.work} here 1", "in", "3"] and "no slots on" in lines[5]

    burn = "python3 -c \\'import time\\; all\\(time.process_time\\(\\) \\< .3 for _ in iter\\(int, 1\\)\\)\\'"
    job = head.submit(f"{QRSH} {LAST_HOST} {burn}", "-pe rr 2")
    assert head.wait(job) and head.records(job)[0]["cpu_s"] >= 0.3


def test_ranks_are_listed_suspended_and_killed_with_the_job(network, users):
    head, *_ = network.cluster(2, RULES)
    job, rank = rank_on_last_host(head, "-pe rr 3", user=users[0])
    listed = [line.split()[-2:] for line in head.ok("qstat -u '*' -g t").splitlines()[2:]]
    assert listed == [["all.q@node1", "MASTER"], ["all.q@node1", "SLAVE"], ["all.q@node2", "SLAVE"]]
    forged = {"NIGHTJAR_ATTEMPT": f"{job}.1.1"}
    assert "not yours" in head.fails("qrsh -inherit node2 id", user=users[1], env=forged)
    head.ok(f"qmod -sj {job}")
    until(lambda: is_stopped(rank.pid))
    head.ok(f"qmod -usj {job}")
    until(lambda: not is_stopped(rank.pid))
    head.ok(f"qdel {job}")
    assert not head.wait(job) and not is_alive(rank.pid) and head.records(job)[0]["ending"] == "deleted"


def test_losing_one_host_ends_or_requeues_the_whole_job(network):
    head, _, node2, _ = network.cluster(3, RULES + "lease: 2s")
    head.ok("nightjar host drain node3")
    once, doomed = rank_on_last_host(head, "-pe rr 2 -soft -l h=node1")
    again, moved = rank_on_last_host(head, "-pe rr 2 -r y -soft -l h=node1")
    head.ok("nightjar host resume node3")
    node2.unplug()
    assert not head.wait(once) and "node2 was out of reach" in head.records(once)[0]["cause"]
    assert moved.arrival() != moved.pid and is_stopped(moved.pid)
    node2.plug_in()
    until(lambda: not is_alive(doomed.pid) and not is_alive(moved.pid))
    moved.open()
    assert head.wait(again) and [record["ending"] for record in head.records(again)] == ["lost", "exited"]


def test_the_script_does_not_start_unless_every_host_can(network):
    head, _, node2 = network.cluster(2, RULES)
    (scratch := network.work / "scratch").mkdir()
    node2.up(f"--scratch {scratch}")
    scratch.rmdir()
    job = head.submit("echo ran >>runs", "-pe rr 4")
    until(lambda: "scratch" in head.ok(f"nightjar why {job}"))
    scratch.mkdir()
    assert head.wait(job) and head.read("runs") == "ran\n"


def test_a_session_from_a_login_host_loses_no_byte_when_the_daemons_die(network, users):
    head, node = network.cluster(1)
    login = network.machine("login").join(head, "--slots 0")
    with login.start("qrsh cat", user=users[0]) as client:
        for machine, part in ((head, "schedd"), (node, "execd"), (login, "execd")):
            client.stdin.write(f"{part}\n")
            client.stdin.flush()
            assert client.stdout.readline() == f"{part}\n"
            kill(machine.pid(part))
            client.stdin.write("meanwhile\n")
            client.stdin.flush()
            machine.up()
            assert client.stdout.readline() == "meanwhile\n"
        bulk = "".join(f"{n}\n" for n in range(1_000_000))
        assert client.communicate(bulk, TIMEOUT)[0] == bulk and client.returncode == 0


def test_root_on_a_member_cannot_follow_roots_job_to_the_schedulers_host(network):
    head = network.machine("head").lead("--slots 1")
    member = network.machine("node1").join(head, "--slots 1")
    job, _ = head.running("-pe mpi 2")
    assert "may not start" in member.fails("qrsh -inherit head id", env={"NIGHTJAR_ATTEMPT": f"{job}.1.1"})
