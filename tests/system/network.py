"""Machines made of namespaces, on a switch of their own. Nothing here touches the real network."""
import fcntl
import os
import subprocess
import tempfile
from pathlib import Path

from harness import Cluster, until

PORT = 7464
TIOCSPTLCK, TIOCGPTPEER = 0x40045431, 0x5441


def grid_policy(terms, queue="", group=""):
    """Load and memory are the real machine's, which other tests keep busy."""
    return (
        f"groups: {{desktops: {{hosts: 'pc*', donor: {{ignore: [load, memory, battery], {terms}}}, {group}}}}}\n"
        f"queues: {{all.q: {{groups: desktops, {queue}}}}}\n"
    )


class Namespace:
    """A network, a host name and a mount table, which last for as long as one process."""

    def __init__(self):
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline(), "cannot make a namespace"
        self.pid = self._holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--net", "--uts", "--mount"]

    def sh(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)

    def close(self):
        self._holder.communicate()


class Machine(Cluster):
    """One host's own folder. All of a network's machines share a working directory."""

    def __init__(self, network, name, address):
        super().__init__(network.programs, Path(tempfile.mkdtemp(dir=network.base)))
        self.network, self.name, self.address, self.space = network, name, address, Namespace()
        self.work = network.work
        self._gate_prefix = name
        self._port = f"port{self.space.pid}"
        network.switch.sh(
            f"ip link add {self._port} type veth peer name eth0 netns {self.space.pid}; ip link set {self._port} up"
        )
        self.space.sh(
            f"hostname {name}; mount --bind {network.hosts} /etc/hosts; "
            f"ip link set lo up; ip address add {address}/24 dev eth0; ip link set eth0 up"
        )
        self.plug_in()

    def plug_in(self):
        self.network.switch.sh(f"ip link set {self._port} master switch")

    def unplug(self):
        """Its packets vanish, and nothing tells either side."""
        self.network.switch.sh(f"ip link set {self._port} nomaster")

    def enter(self, words, account):
        ids = [f"--setuid={account.pw_uid}", f"--setgid={account.pw_gid}"] if account else []
        return [*self.space.enter, *ids, "env", "-C", str(self.work), *words], {}

    def lead(self, options="--slots 0"):
        return self.up(f"--listen {self.address}:{PORT} {options}")

    def join(self, leader, options="--slots 2"):
        self.ok(f"nightjar join {leader.invite()} {options}")
        return self


class Desktop(Machine):
    """A machine that shares no folder, terminal or input device with any other. Its keyboard is a pipe."""

    def __init__(self, network, name, address):
        super().__init__(network, name, address)
        self.space.sh(
            f"mount -t tmpfs -o mode=1777 none {self.work}; cd {self.dir.parent}; mkdir dev; mount -t tmpfs none dev; "
            "cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/std* dev; "
            "chmod 755 dev; mkdir dev/pts dev/shm dev/input; mkfifo dev/input/event0; ln -s pts/ptmx dev/ptmx; "
            "mount -t devpts -o newinstance none dev/pts; mount --move dev /dev; "
            "if [ -d /run/systemd/sessions ]; then mount -t tmpfs none /run/systemd/sessions; fi"
        )
        self.root = Path(f"/proc/{self.space.pid}/root")
        self.keyboard = os.open(self.root / "dev/input/event0", os.O_RDWR)

    def donate(self, leader, options="--slots 2"):
        self.ok(f"nightjar join {leader.invite('--donor')} {options}")
        return self

    def status(self):
        return self.json("nightjar donor")

    def open_terminal(self):
        """Gives the two ends of a new terminal: where keys go in, and where a shell would read them."""
        keys = os.open(self.root / "dev/pts/ptmx", os.O_RDWR | os.O_NOCTTY)
        fcntl.ioctl(keys, TIOCSPTLCK, bytes(4))
        return keys, fcntl.ioctl(keys, TIOCGPTPEER, os.O_RDWR | os.O_NOCTTY)


class Network:
    def __init__(self, programs, base):
        self.programs, self.base, self.machines, self.switch = programs, base, [], Namespace()
        base.chmod(0o755)
        self.work, self.hosts = base / "work", base / "hosts"
        self.work.mkdir()
        self.work.chmod(0o1777)
        self.hosts.write_text("127.0.0.1 localhost\n")
        self.switch.sh("ip link add switch type bridge; ip link set switch up")

    def machine(self, name, kind=Machine):
        address = f"10.77.0.{len(self.machines) + 1}"
        with self.hosts.open("a") as hosts:
            hosts.write(f"{address} {name}\n")
        self.machines.append(kind(self, name, address))
        return self.machines[-1]

    def cluster(self, members, policy="", slots=2):
        """A scheduler that runs no tasks, and the members node1, node2 and so on."""
        head = self.machine("head").lead().apply(policy)
        return head, *(self.machine(f"node{n + 1}").join(head, f"--slots {slots}") for n in range(members))

    def grid(self, desktops, terms="on_owner: nice", policy="", slots=2):
        """A scheduler that runs no tasks, and the donors pc1, pc2 and so on, once they all offer every slot."""
        head = self.machine("head").lead().apply(grid_policy(terms) + policy)
        donors = [self.machine(f"pc{n + 1}", Desktop).donate(head, f"--slots {slots}") for n in range(desktops)]
        until(lambda: all(head.host(donor.name)["offered_slots"] == slots for donor in donors))
        return head, *donors

    def close(self):
        for machine in self.machines:
            machine.plug_in()
        results = [machine.run("nightjar down --kill") for machine in reversed(self.machines)]
        for space in [self.switch, *(machine.space for machine in self.machines)]:
            space.close()
        assert not [result for result in results if result.returncode != 0]
