"""A make-believe host: private network, process and host name spaces, with only loopback."""

import os
import shutil
import subprocess
import tempfile

import psutil

from jobs.processes import succeed, wait_for
from prerequisites import require


def require_programs(*names):
    missing = [name for name in names if not shutil.which(name)]
    require(not missing, f"needs {', '.join(missing)}: see tests/cluster/install.sh")


class Sandbox:
    """Nothing in it can reach, or be reached from, a real network; and all in it dies with us."""

    def __init__(self):
        require_programs("unshare", "nsenter", "ip")
        unshare = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child"]
        allowed = subprocess.run([*unshare, "true"], capture_output=True).returncode == 0
        require(allowed, "needs root, to make network namespaces")
        self._holder = subprocess.Popen([*unshare, "bash", "-c", "read"], stdin=subprocess.PIPE)
        (self.init,) = wait_for(psutil.Process(self._holder.pid).children)
        wait_for(lambda: self.init.name() == "bash")
        self.env = dict(os.environ)
        # A name that every machine resolves, and resolves to loopback, as Debian's own does.
        self.succeed("hostname", "localhost")
        self.succeed("ip", "link", "set", "lo", "up")
        self.succeed("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # Slurm resolves no less

    def close(self):
        self._holder.communicate()

    def command(self, *argv):
        """`argv` on the sandbox's network, but among our processes, so that we can signal it."""
        return ["nsenter", f"--target={self.init.pid}", "--net", "--uts", *argv]

    def contained(self, *argv):
        """`argv` wholly inside, where our process ids mean nothing, as on another host."""
        return self.command("--pid", "--mount", *argv)

    def succeed(self, *argv, **options):
        return succeed(self.command(*argv), env=self.env, **options)

    def start_daemon(self, *argv):
        with tempfile.TemporaryFile("w+") as log:  # a daemon might hold a pipe open for ever
            status = subprocess.call(self.contained(*argv), env=self.env, stdout=log, stderr=log)
            log.seek(0)
            assert status == 0, log.read()

    def processes(self):
        return self.init.children(recursive=True)
