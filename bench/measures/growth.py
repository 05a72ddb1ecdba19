"""Each command and interface at a usual size, and at ten and a hundred times that."""

import ctypes
import http.client
import json
import os
import shlex
from collections.abc import Callable
from typing import Any

from measures.scale import array_rate
from measures.site import Figures, Site, fill, quickly, rest, spread, timed

SIZES = (1000, 10_000, 100_000)
# A case gives its seconds, and whether its work grows with the size.
Case = tuple[str, bool, Callable[[], float]]


def command(cluster: Any, line: str, grows: bool, runs: int = 3) -> Case:
    return line, grows, lambda: min(quickly(cluster, *shlex.split(line)) for _ in range(runs))


def drmaa_submit(cluster: Any) -> float:
    library, template = ctypes.CDLL(str(cluster.programs / "../lib/libdrmaa.so")), ctypes.c_void_p()
    text, size = ctypes.create_string_buffer(1024), ctypes.c_size_t(1024)
    os.environ["NIGHTJAR_DIR"] = str(cluster.dir)
    assert library.drmaa_init(None, text, size) == 0
    library.drmaa_allocate_job_template(ctypes.byref(template), text, size)
    for name, value in ((b"drmaa_remote_command", b"true"), (b"drmaa_js_state", b"drmaa_hold")):
        library.drmaa_set_attribute(template, name, value, text, size)
    took = min(timed(lambda: library.drmaa_run_job(text, size, template, text, size)) for _ in range(5))
    assert text.value.isdigit() and library.drmaa_exit(text, size) == 0
    return took


def request(api: Any, method: str, path: str, body: object = None) -> Case:
    def once() -> None:
        line = http.client.HTTPConnection("127.0.0.1", api.address.port)
        line.request(method, path, json.dumps(body) if body else None, {"Authorization": f"Bearer {api.token}"})
        assert (response := line.getresponse()).read() and response.status < 300

    return f"{method} {path}", False, lambda: min(timed(once) for _ in range(3))


def with_a_queue(cluster: Any, size: int) -> list[Case]:
    fill(cluster, size, "-N waiting -l h_rt=1h -a 209901010000")
    api = rest.Rest(cluster)
    cluster.write("policy.yaml", "queues: {all.q: {order: fair-share}}\nlimits: [{per: user, slots: 100000}]")
    level = [
        "qsub -h job.sh",
        "qsub -h -hold_jid 5 job.sh",
        "qstat -j 5",
        "qstat -g c",
        "qalter -p -1 5",
        "qresub -h u 5",
    ]
    level += [
        "qhost",
        "qconf -sql",
        "qselect",
        "qquota",
        "qmod -e all.q",
        "nightjar status",
        "nightjar why 5",
        "nightjar top",
    ]
    listings = [
        "qstat",
        "qstat -f",
        "qstat -xml",
        "qstat --json",
        "qstat -u nobody",
        "nightjar policy apply policy.yaml",
    ]
    return [
        command(cluster, "qsub -h -hold_jid waiting job.sh", True, 1),
        *(command(cluster, line, False) for line in level),
        ("drmaa_run_job", False, lambda: drmaa_submit(cluster)),
        request(api, "POST", "/api/v1/jobs", {"script": "true", "args": ["-h"]}),
        *(request(api, "GET", path) for path in ("/api/v1/jobs", "/api/v1/overview", "/metrics")),
        *(command(cluster, line, True) for line in listings),
        *(command(cluster, f"{verb} -u root", True, 1) for verb in ("qhold", "qrls", "qdel")),
    ]


def with_a_history(cluster: Any, size: int) -> list[Case]:
    cluster.write("table.csv", "a,b\n" + "".join(f"{row},x{row}\n" for row in range(size)))
    cluster.write("flow.yaml", "steps:\n" + "".join(f"  s{n}: {{run: x, options: -h}}\n" for n in range(size // 100)))
    os.mkdir(cluster.work / "tree")
    for number in range(size // 10):
        cluster.write(f"tree/{number}", os.urandom(1000))
    lines = [
        "nightjar collect instant",
        "nightjar collect instant --json",
        "nightjar report instant",
        "nightjar report",
    ]
    lines += ["qacct -j instant", "qacct -o", "nightjar why instant", "nightjar simulate --history 1h"]
    once = ["nightjar sweep --vars table.csv -h -N held job.sh", "qdel held", "nightjar retry held -a 209901010000"]
    once += ["qsub -h --input tree job.sh", "nightjar flow flow.yaml"]
    return [
        command(cluster, "nightjar sweep --vars table.csv -N instant -sync y job.sh", True, 1),
        *(command(cluster, line, True, 2) for line in lines),
        command(cluster, "qacct -j instant -t 500", False),
        *(command(cluster, line, True, 1) for line in once),
    ]


def growth(site: Site) -> Figures:
    """The size is of the queue, or of a sweep and its table. A tree has a tenth as many files, a flow a hundredth."""
    times: dict[tuple[str, bool], list[float]] = {}
    for size in SIZES:
        for prepare in (with_a_queue, with_a_history):
            with Site(site.programs, site.base) as own:
                cluster = own.cluster(0)
                own.hosts(cluster, 10, 64)
                os.chdir(cluster.work)
                for label, grows, measure in prepare(cluster, size):
                    times.setdefault((label, grows), []).append(1000 * measure())
    yield "Sizes", ", ".join(f"{size:,}" for size in SIZES)
    for (label, grows), taken in times.items():
        # Twice what its work would explain, and enough to notice.
        is_flagged = taken[2] > 2 * taken[1] * (10 if grows else 1) + 2
        yield label, ", ".join(f"{each:.1f}" for each in taken) + " ms" + (
            "  GROWS FASTER THAN ITS WORK" if is_flagged else ""
        )


def campaigns(site: Site) -> Figures:
    cluster = site.cluster(64)
    cluster.write("few.vars", "a range start=1 end=100 step=1\nb range start=0.01 end=1 step=0.01")
    cluster.write("many.vars", "a range start=1 end=1000 step=1\nb range start=0.001 end=1 step=0.001")
    held = "nightjar sweep --vars many.vars -h job.sh"
    yield "Submitting a million points", spread([timed(lambda: cluster.ok(held)) for _ in range(10)])
    for _ in range(2):
        sweep = 10_000 / timed(lambda: cluster.ok("nightjar sweep --vars few.vars -sync y job.sh"))
        yield "10,000 tasks, as an array and as a sweep", f"{array_rate(cluster, 10_000):.0f} and {sweep:.0f} tasks/s"
