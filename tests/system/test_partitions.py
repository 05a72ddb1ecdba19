"""Hosts that cannot be heard."""
import os
import signal

from harness import is_alive, is_stopped, kill, until


def test_a_partition_shorter_than_the_lease_changes_nothing(network):
    head, node1, _ = network.cluster(2, "lease: 8s", slots=3)
    (again, going), (once, waiting), (ended, ending) = (head.running(f"-l h=node1 -r {r}") for r in "yny")
    node1.unplug()
    ending.open()
    until(lambda: not head.host("node1")["connected"])
    assert not is_stopped(going.pid) and "Out of reach: node1" in head.ok(f"nightjar why {once}")
    node1.plug_in()
    assert head.wait(ended)
    going.open()
    waiting.open()
    assert head.wait(again, once) and [len(head.records(job)) for job in (again, once, ended)] == [1, 1, 1]


def test_after_a_longer_one_only_rerunnable_tasks_have_moved_and_none_ran_twice_at_once(network):
    head, node1, _ = network.cluster(2, "lease: 2s", slots=5)
    moving = [head.running("-r y -soft -l h=node1") for _ in range(2)]
    (once, waiting), (ended, ending) = (head.running("-l h=node1") for _ in range(2))
    late, finishing = head.running("-l h=node1 -r y")
    node1.unplug()
    ending.open()
    finishing.open()
    for _, gate in moving:
        assert gate.arrival() != gate.pid and is_stopped(gate.pid)
    assert not is_stopped(waiting.pid) and head.states(late) == ["Rq"]
    node1.plug_in()
    until(lambda: not any(is_alive(gate.pid) for _, gate in moving))
    for gate in (waiting, *(gate for _, gate in moving)):
        gate.open()
    assert head.wait(once, ended, late, *(job for job, _ in moving))
    for job, _ in moving:
        history = [(r["host"], r["ending"], r["decisive"]) for r in head.records(job)]
        assert history == [("node1", "lost", False), ("node2", "exited", True)]
    assert [[r["ending"] for r in head.records(job)] for job in (once, ended, late)] == [["exited"]] * 3


def test_a_shepherd_keeps_the_lease_without_execd(network):
    head, node1, _ = network.cluster(2, "lease: 2s")
    job, gate = head.running("-r y -soft -l h=node1")
    kill(node1.pid("execd"))
    assert gate.arrival() != gate.pid and is_stopped(gate.pid)
    node1.up()
    until(lambda: not is_alive(gate.pid))
    gate.open()
    assert head.wait(job)


def test_an_outage_of_the_scheduler_is_not_the_loss_of_every_host(network):
    head, *_ = network.cluster(2, "lease: 2s", slots=1)
    tasks = [head.running("-r y") for _ in range(2)]
    schedd = head.pid("schedd")
    for begin, end in (
        (lambda: os.kill(schedd, signal.SIGSTOP), lambda: os.kill(schedd, signal.SIGCONT)),
        (head.unplug, head.plug_in),
        (lambda: kill(schedd), head.up),
    ):
        begin()
        until(lambda: all(is_stopped(gate.pid) for _, gate in tasks))
        end()
        until(lambda: not any(is_stopped(gate.pid) for _, gate in tasks))
    for job, gate in tasks:
        gate.open()
        assert head.wait(job) and len(head.records(job)) == 1


def test_a_lone_host_has_no_lease(own):
    own.apply("lease: 1s")
    job, gate = own.running("-r y")
    timer = own.gate()
    own.submit(f"{timer.announce}; {timer.block}", "-r y -l h_rt=3")
    pid = timer.arrival()
    kill(own.pid("schedd"))
    until(lambda: not is_alive(pid))
    assert not is_stopped(gate.pid)


def test_a_host_closes_a_window_by_itself(network):
    head, node1 = network.cluster(1, "windows: {w: }\nqueues: {q: {window: w, at_close: requeue}}")
    head.ok("nightjar window open w --for 1h")
    (again, rerunnable), (once, other) = head.running("-r y"), head.running()
    head.ok("nightjar window open w --for 2s")
    node1.ok("qstat")  # By the same connection, so the new closing has arrived.
    node1.unplug()
    until(lambda: not is_alive(rerunnable.pid) and is_stopped(other.pid))
    node1.plug_in()
    until(lambda: head.states(again) == ["Rq"])
    assert "window w closed" in head.records(again)[0]["cause"] and is_stopped(other.pid)
    head.ok("nightjar window open w")
    other.open()
    assert head.wait(once)
