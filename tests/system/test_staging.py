"""Files that travel with a job."""
import os
import stat

import pytest

from harness import Staged, kill, until


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def test_inputs_go_out_and_outputs_and_streams_come_back(nj):
    (nj.work / "case/mesh").mkdir(parents=True)
    nj.write("case/mesh/grid", "cells")
    nj.write("case/run", "#!/bin/sh\necho solved")
    nj.write("elsewhere", "far")
    (nj.work / "case/run").chmod(0o755)
    (nj.work / "case/near").symlink_to("mesh/grid")
    (nj.work / "case/far").symlink_to("../elsewhere")
    nj.write("a b.dat", "spaced")
    script = "case/run >case/log; cat case/near case/far sub/in.dat >result.txt; test -L case/near; pwd; echo oops >&2"
    options = "--input case/ --input 'a b.dat=sub/in.dat' --output '*.txt' --output case"
    assert nj.ok(f"qsub -terse -sync y -N fit {options}", stdin=script).endswith("exited with exit code 0.\n")
    assert nj.read("result.txt") == "cellsfarspaced" and nj.read("case/log") == "solved\n"
    (output,), (errors,) = nj.work.glob("fit.o*"), nj.work.glob("fit.e*")
    assert output.read_text().startswith(f"{nj.dir}/work/") and errors.read_text() == "oops\n"
    until(lambda: not list((nj.dir / "work").iterdir()))


def test_each_task_gets_its_own_input_and_a_folder_for_its_results(nj):
    for task in (2, 4, 6):
        nj.write(f"part-{task}.in", f"part {task}")
    job = nj.submit("cat; cp in out", "-N cut -t 2-6:2 --input 'part-$TASK_ID.in=in' -i in --output out")
    assert nj.wait(job) and "==> cut.o" in (logs := nj.ok(f"nightjar logs {job}")) and "part 6" in logs
    assert nj.json(f"nightjar fetch {job}.2")["tasks"] == 1
    assert "2 tasks, and 2 files" in nj.ok(f"nightjar fetch {job}")
    assert [nj.read(f"cut.{job}/{task}/out") for task in (2, 4, 6)] == ["part 2", "part 4", "part 6"]
    assert "no new results" in nj.ok(f"nightjar fetch {job}") and nj.read(f"cut.o{job}.4") == "part 4"
    nj.ok(f"nightjar fetch {job} --to again")
    assert files_in(nj.work / "again") == [*(f"{t}/out" for t in (2, 4, 6)), *(f"cut.o{job}.{t}" for t in (2, 4, 6))]


def test_fetch_gets_what_has_finished_so_far(nj):
    job = nj.submit(
        f"[ $SGE_TASK_ID = 1 ] || {{ {Staged.script}; }}; date >out.$SGE_TASK_ID", "-t 1-2 --output 'out.$TASK_ID'"
    )
    slow = Staged(nj, job, 2)
    until(lambda: nj.json(f"nightjar why {job}")["succeeded"] == 1)
    assert "1 task yet to finish" in nj.ok(f"nightjar fetch {job}") and not (nj.work / "out.2").exists()
    slow.open()
    assert nj.wait(job) and nj.json(f"nightjar fetch {job}")["files"] == 1 and nj.read("out.1") and nj.read("out.2")


def test_a_file_in_the_way_is_kept_and_a_missing_output_is_named(nj):
    nj.write("out", "yesterday's")
    nj.write("same", "same\n")
    result = nj.run("qsub -sync y --output out --output same --output '*.png'", stdin="echo new >out; echo same >same")
    assert result.returncode == 0 and "out.~1~" in result.stderr and 'file matches --output "*.png"' in result.stderr
    assert (nj.read("out"), nj.read("out.~1~")) == ("new\n", "yesterday's") and not (nj.work / "same.~1~").exists()


def test_links_and_special_files_cannot_leave_the_folder(nj):
    script = (
        "mkdir d; echo 1 >d/f; ln -s f d/ok; ln -s /etc/passwd d/abs; ln -s ../.. d/up; mkfifo d/pipe; chmod 4755 d/f"
    )
    result = nj.run("qsub -sync y --output d", stdin=script)
    assert result.returncode == 0 and "left out 3 files" in result.stderr
    assert files_in(nj.work / "d") == ["f", "ok"] and not (nj.work / "d/f").stat().st_mode & stat.S_ISUID


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--input nowhere", "nowhere: No such file"),
        ("--input job.sh=../up", "inside the task's folder"),
        ("--input job.sh --input /etc/hostname=job.sh", "two would be called"),
        ("--input 'in.$TASK_ID'", "needs an array"),
        ("-t 1-3 --input 'in.$TASK_ID'", "in.2: No such file"),
        ("--input /dev/null", "neither a file nor a folder"),
        ("--output /etc/passwd", "not within the task's folder"),
        ("--output 'g/**/*.csv'", "name the folder"),
        ("--replicas 3 -r n", "-r n forbids"),
        ("--app none", "there is no application"),
    ],
)
def test_mistakes_are_refused_at_submission(nj, options, complaint):
    nj.write("job.sh", "true")
    nj.write("in.1", "")
    assert complaint in nj.fails(f"qsub {options} job.sh") and nj.json("qstat") == []


def test_large_files_cross_in_pieces_and_are_stored_and_cached_once(own):
    own.write("big", content := os.urandom(5_000_000))
    jobs = [own.submit("cp big copy", "-t 1-3 --input big --output copy") for _ in range(2)]
    assert own.wait(*jobs) and own.json(f"nightjar fetch {jobs[0]} --to got")["files"] == 3
    assert (own.work / "got/3/copy").read_bytes() == content
    assert len([path for path in own.dir.glob("store/inputs/*/*") if not path.suffix]) == 1
    assert len(list(own.dir.glob("cache/*/x"))) == 1
    own.apply("storage: {host_cache: 1M}")
    until(lambda: not list(own.dir.glob("cache/*/x")))


def test_damage_in_the_store_is_noticed(own):
    own.write("big", os.urandom(100_000))
    finished = own.submit("cp big copy", "--input big --output copy")
    assert own.wait(finished)
    own.write("other", os.urandom(100_000))
    held = own.submit("true", "-h --input other")
    for path in [*own.dir.glob("store/inputs/*/*"), *own.dir.glob("store/results/*/*")]:
        with open(path, "r+b") as file:
            file.seek(50_000)
            file.write(b"bit rot")
    assert "is not fetched" in own.fails(f"nightjar fetch {finished}") and not (own.work / "copy").exists()
    own.ok(f"qrls {held}")
    assert not own.wait(held) and own.states(held) == ["Eqw"] and "can't bring" in own.ok(f"nightjar why {held}")


def test_results_outlast_the_death_of_every_daemon(own):
    job = own.submit(f"{Staged.script}; head -c 3000000 /dev/urandom >out; echo done", "--output out")
    task = Staged(own, job)
    for pid in own.json("nightjar status")["pids"].values():
        kill(pid)
    task.open()
    own.up()
    assert own.wait(job) and len(own.records(job)) == 1
    own.ok(f"nightjar fetch {job}")
    assert (own.work / "out").stat().st_size == 3_000_000 and own.ok(f"nightjar logs {job}") == "done\n"


def test_over_the_quota_jobs_wait_and_only_fetched_results_are_dropped(own):
    own.apply("storage: {quota: 1M, keep: 1s, max_result: 4M}")
    kept = own.submit("echo mine >out", "--output out")
    assert own.wait(kept) and own.wait(full := own.submit("head -c 2M /dev/urandom >out", "--output out"))
    waiting = own.submit("head -c 5M /dev/zero >out", "--output out")
    assert "results unfetched" in own.ok(f"nightjar why {waiting}") and own.wait(own.submit())
    own.write("big", os.urandom(2_000_000))
    assert "quota" in own.fails("qsub --input big -b y true")
    own.ok(f"nightjar fetch {full} --discard")
    assert not own.wait(waiting) and own.records(waiting)[0]["ending"] == "over_disk"
    until(lambda: not list(own.dir.glob(f"store/results/{full}/*")))
    own.ok(f"nightjar fetch {kept}")
    assert own.read("out") == "mine\n"


def test_one_users_files_are_closed_to_another(own, users):
    ann, bob = users
    own.write("secret", "hers")
    script = f"cp secret out; ln -s /etc/shadow link; {Staged.script}; id -un"
    job = own.submit(script, "--input secret --output out --output link", user=ann)
    task = Staged(own, job)
    for path in (task.folder / "secret", *own.dir.glob("cache/*/x"), *own.dir.glob("store/inputs/*/*")):
        assert "Permission denied" in own.fails(f"cat {path}", user=bob)
    task.open()
    assert own.wait(job)
    for command in ("fetch", "fetch --discard", "logs"):
        assert "not yours" in own.fails(f"nightjar {command} {job}", user=bob)
    assert "--to" in own.fails(f"nightjar fetch {job}")
    own.ok(f"nightjar fetch {job}", user=ann)
    assert own.read("out") == "hers" and own.ok(f"nightjar logs {job}", user=ann) == f"{ann}\n"
    assert "administrator" in own.fails("nightjar app add x", user=ann)


def test_try_runs_the_task_as_a_donor_would_and_says_what_is_missing(nj):
    nj.write("lib.c", "int answer(void) { return 42; }")
    nj.write("main.c", "int answer(void); int main(void) { return answer() - 42; }")
    nj.ok("sh -c 'gcc -shared -fPIC -o libanswer.so lib.c && gcc -o solve main.c -L. -lanswer'")
    nj.write("job.sh", "#$ --input solve --output out\npwd\nLD_LIBRARY_PATH=. ./solve && echo >out")
    said = nj.fails("nightjar try job.sh")
    assert "Missing library: libanswer.so" in said and "Missing output" in said
    said = nj.ok("nightjar try --input libanswer.so job.sh")
    assert said.startswith("/work\n") and "Ratio of computing to transfer" in said and not (nj.work / "out").exists()


def test_a_copy_of_some_tasks_gets_their_own_inputs(nj):
    for task in range(1, 5):
        (nj.work / f"lr={task}").mkdir()
        nj.write(f"lr={task}/in", f"input {task}")
    job = nj.submit("cat in", "-h -t 1-4 --input 'lr=$TASK_ID/in'")
    copy = nj.ok(f"qresub -h n {job}.2-3").split()[2].split(".")[0]
    nj.run(f"qrls {copy}")
    assert nj.wait(copy) and [nj.ok(f"nightjar logs {copy}.{task}") for task in (2, 3)] == ["input 2", "input 3"]


def test_a_task_that_changes_its_inputs_changes_only_its_own(nj):
    (nj.work / "case").mkdir()
    for name in ("case/state", "case/old", "case/same", "table", "config"):
        nj.write(name, name)
    script = "chmod u+w table; echo ! >>table; echo ! >>case/state; mv case/old case/new; cat table case/same -"
    for _ in range(2):
        job = nj.submit(script, "--input case --input table --input config=case/same --output case -i config")
        assert nj.wait(job) and nj.ok(f"nightjar logs {job}") == "table!\nconfigconfig"
    nj.ok(f"nightjar fetch {job} --to got")
    assert files_in(nj.work / "got/case") == ["new", "state"] and nj.read("got/case/state") == "case/state!\n"


def test_what_can_be_sent_back_is_despite_the_rest(own, users):
    own.apply("storage: {max_result: 1M}")
    script = (
        "mkdir u; echo ok >u/z; (umask 77; echo >u/private); touch u/lock; chmod 0 u/lock; seq 500000 | tee u/large"
    )
    (own.work / "elsewhere").mkdir()
    (own.work / "elsewhere").chmod(0o777)
    own.ok(f"ln -s {own.work}/elsewhere u", user=users[0])
    said = own.fails("qsub -sync y -o log --output u", stdin=script, user=users[0])
    assert "max_result" in said and "u/lock" in said and files_in(own.work / "elsewhere") == ["private", "z"]
    assert own.read("log").startswith("1\n2\n") and own.read("log").endswith("500000\n")
    assert stat.S_IMODE((own.work / "u/private").stat().st_mode) == 0o600


def test_earlier_attempts_keep_their_streams_and_nothing_is_appended_twice(nj):
    job = nj.submit("echo run $RESTARTED; [ $RESTARTED = 1 ]", "-N re -t 1-20 --retries 1 -o all -e no/err --output x")
    assert nj.wait(job) and "is not fetched" in nj.fails(f"nightjar fetch {job}")
    (nj.work / "no").mkdir()
    for fetch in [nj.start(f"nightjar fetch {job}") for _ in range(3)]:
        fetch.communicate()
    assert nj.read("all") == "run 1\n" * 20 and nj.read(f"re.o{job}.7.attempt1") == "run 0\n"


def test_files_travel_from_a_login_host_to_a_member(network, users):
    _, login, member = network.cluster(2)
    member.space.sh(f"mount -t tmpfs none {member.work}")
    login.write("big", content := os.urandom(1_000_000))
    login.ok("qsub -sync y -l h=node2 --input big --output copy -b y cp big copy", user=users[0])
    assert (login.work / "copy").read_bytes() == content
