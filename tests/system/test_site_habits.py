"""What a site sets up around its jobs: hooks, defaults, mail, SGE_ROOT, completion, and moving over."""
import os
import select

import pytest

from harness import TIMEOUT


def install(path, script):
    path.parent.mkdir(exist_ok=True, mode=0o755)
    path.write_text(f"#!/bin/bash\n{script}\n")
    path.chmod(0o755)


def test_hooks_run_around_the_job_as_its_user(own, users):
    install(own.dir / "hooks/before", 'echo "prolog $(id -un) $JOB_NAME"')
    install(own.dir / "hooks/after", "echo epilog; exit 1")
    own.apply("prolog: before\nepilog: after")
    assert own.output("echo job", "-N x", user=users[0]) == f"prolog {users[0]} x\njob\nepilog\n"


def test_the_epilog_runs_after_a_deleted_job(own):
    install(own.dir / "hooks/after", "echo $JOB_ID >cleaned")
    job, _ = own.apply("epilog: after").running()
    own.ok(f"qdel {job}")
    assert not own.wait(job) and own.read("cleaned") == f"{job}\n"


def test_a_failed_prolog_parks_the_job_unrun(own):
    install(own.dir / "hooks/before", "exit 4")
    job = own.apply("prolog: before").submit("touch ran")
    assert not own.wait(job) and own.states(job) == ["Eqw"]
    assert "prolog" in own.ok(f"nightjar why {job}") and not (own.work / "ran").exists()


def test_a_login_shell(nj):
    script = "#!/bin/bash\nshopt -q login_shell && echo login || echo plain"
    assert nj.output(script) == "plain\n"
    assert nj.apply("login_shell: true").output(script).endswith("login\n")


def test_default_requests_are_the_weakest(nj):
    nj.apply("default_request: -A site -N site -l h_rt=10m")
    nj.write(".sge_request", "-N mine\r\n")
    detail = nj.ok(f"qstat -j {nj.submit(options='-h')}").split()
    assert {"site", "mine", "h_rt=600"} <= set(detail)
    assert "site" not in nj.ok("qstat -j " + nj.ok("qsub -clear -terse -h", stdin="true"))


def test_parallel_environments_and_ids_continue_the_old_cells(own):
    own.apply("first_job_id: 5000\nparallel_environments: {orte: {allocation: fill_up}, threads: {}}")
    assert own.ok("qconf -spl").split() == ["orte", "threads"]
    assert own.output("echo $JOB_ID $PE $NSLOTS", "-pe 'thr*' 2-") == "5000 threads 4\n"
    assert "smp" in own.fails("qsub -pe smp 2", stdin="true")


def test_notify_and_soft_limits_warn_first(nj):
    gate = nj.gate()
    job = nj.submit(f"trap 'echo warned; exit' USR2; {gate.announce}; sleep 600 & wait", "-notify -o out")
    gate.arrival()
    nj.ok(f"qdel {job}")
    nj.wait(job)
    assert nj.read("out") == "warned\n"
    assert nj.output("trap 'echo soft; exit 0' USR1; (trap '' USR1; sleep 600) & wait", "-l s_rt=1") == "soft\n"
    assert nj.output("ulimit -Ss; ulimit -Hf", "-l s_stack=4M,h_fsize=1M") == "4096\n1024\n"


def test_each_task_waits_for_its_twin(nj):
    first = nj.submit(options="-t 1-2 -h")
    gate = nj.gate()
    second = nj.submit(f"echo $SGE_TASK_ID >>ran; {gate.announce}", f"-t 1-2 -hold_jid_ad {first}")
    nj.ok(f"qrls {first}.2")
    gate.arrival()
    assert nj.read("ran") == "2\n"
    nj.ok(f"qrls {first}")
    assert nj.wait(second)


def test_mail_goes_through_sendmail(new_cluster):
    cluster = new_cluster()
    os.mkfifo(box := cluster.work / "box")
    box.chmod(0o666)
    mailbox = os.open(box, os.O_RDWR)
    install(cluster.work / "bin/sendmail", f'echo "$* $(grep Subject:)" >{box}')
    cluster.ok("nightjar up", env={"PATH": f"{cluster.work}/bin:{cluster.programs}:/usr/bin:/bin"})
    job = cluster.submit("kill -9 $$", "-m bea -M a@example.org,b -N fit")
    mail = ""
    while mail.count("\n") < 3:
        assert select.select([mailbox], [], [], TIMEOUT)[0]
        mail += os.read(mailbox, 4096).decode()
    events = ["Started", "Aborted", "Complete"]
    assert mail.splitlines() == [f"-oi -- a@example.org b Subject: Job {job} (fit) {event}" for event in events]
    cluster.fails(["qsub", "-M", "a\nBcc: b"], stdin="true")


def test_SGE_ROOT_alone_finds_the_commands_and_the_cluster(nj):
    script = '"$SGE_ROOT/bin/$("$SGE_ROOT/util/arch")/qconf" -sql; . "$SGE_ROOT/default/common/settings.sh"; qconf -sql'
    bare = {"SGE_ROOT": str(nj.dir), "NIGHTJAR_DIR": None, "PATH": "/usr/bin:/bin"}
    assert nj.ok(["sh", "-c", script], env=bare) == "all.q\nall.q\n"


@pytest.mark.parametrize(
    "line, expected", [("qsub -hold_jid_", "-hold_jid_ad"), ("qsub -q a", "all.q"), ("nightjar policy ap", "apply")]
)
def test_completion(nj, line, expected):
    script = f""". {nj.programs}/../share/bash-completion/completions/qsub
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _nightjar "${{COMP_WORDS[0]}}" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert nj.ok(["bash", "-c", script]) == expected + "\n"


OLD_CELL = r"""
queue() { printf '%s\n' "qname $1" "hostlist @allhosts" "slots 4" "${@:2}"; }
case $* in
  -sql) printf '%s\n' long.q short.q ;;
  "-sq short.q") queue short.q "seq_no 0" "h_rt 00:30:00" "subordinate_list long.q=1" "prolog /opt/mount" ;;
  "-sq long.q") queue long.q "seq_no 1" "h_rt INFINITY" "calendar night" ;;
  -shgrpl) echo @allhosts ;;
  "-shgrp_resolved @allhosts" | -sel) hostname ;;
  "-scal night") printf '%s\n' "calendar_name night" "year NONE" "week mon-fri=8-19=suspended" ;;
  *) exit 1 ;;
esac"""


def test_an_imported_cell_routes_preempts_and_keeps_its_hours(own):
    install(own.work / "qconf", OLD_CELL)
    assert "prolog /opt/mount" in own.run("nightjar policy import --qconf qconf site.yaml").stderr
    assert "exists" in own.fails("nightjar policy import --qconf qconf site.yaml")
    own.ok("nightjar policy check site.yaml")
    own.ok("nightjar policy apply site.yaml")
    own.ok("nightjar window open night --for 1h")
    long, _ = own.running("-l h_rt=2h -pe smp 4")
    short, gate = own.running("-l h_rt=10m")
    assert own.states(long) == ["S"]
    gate.open()
    assert own.wait(short) and own.states(long) == ["r"]
    own.ok("nightjar window close night")
    assert own.states(long) == ["S"]
