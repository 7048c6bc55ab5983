"""A real Grid Engine and a real Slurm, from Debian's packages, each with one node in a sandbox."""

from pathlib import Path

from cluster.sandbox import Sandbox, require_programs
from jobs.processes import DISPATCH, run, wait_for

SLOTS = 12
SECONDS_FROM_WARNING_TO_KILL = 30  # enough for a checkpoint on a busy machine


class Cluster(Sandbox):
    def dispatch(self, *arguments):
        return self.command(*DISPATCH, "--scheduler", self.name, *arguments)


class GridEngine(Cluster):
    name, queue, warning = "sge", "test.q", "SIGUSR2"
    TOOLS = Path("/usr/lib/gridengine")
    DEFAULTS = Path("/usr/share/gridengine")

    def start(self, root):
        require_programs("sge_qmaster", "sge_execd", "qsub")
        self._root = root
        self.env |= {"SGE_ROOT": str(root), "SGE_CELL": "default"}
        self.env |= {"SGE_QMASTER_PORT": "6444", "SGE_EXECD_PORT": "6445"}
        self._make_cell()
        self.start_daemon("sge_qmaster")
        wait_for(lambda: run(self.command("qconf", "-sh"), env=self.env).returncode == 0)
        self.succeed("qconf", "-as", "localhost")
        self._configure("-ssconf", "-Msconf", schedule_interval="0:0:1", flush_submit_sec=1)
        self._configure(
            "-sq",
            "-Aq",
            qname=self.queue,
            hostlist="localhost",
            slots=SLOTS,
            pe_list="smp",
            load_thresholds="NONE",
            notify=SECONDS_FROM_WARNING_TO_KILL,
        )
        self.start_daemon("sge_execd")

    def jobs(self):
        """The ids of the jobs in the queue."""
        return {line.split()[0] for line in self.succeed("qstat").splitlines()[2:]}

    def cancel(self, job):
        self.succeed("qdel", job)

    def ended_tasks(self, prefix):
        """The numbers of the tasks that have run, of all jobs whose names begin so."""
        lines = (self._root / "default/common/accounting").read_text().splitlines()
        records = (line.split(":") for line in lines if not line.startswith("#"))
        return sorted(int(fields[35]) for fields in records if fields[4].startswith(prefix))

    def _make_cell(self):
        root, common = self._root, self._root / "default/common"
        for folder in (common, root / "master", root / "node", root / "database"):
            folder.mkdir(parents=True)
        for name in ("bin", "lib", "util", "utilbin"):
            (root / name).symlink_to(f"/var/lib/gridengine/{name}")
        (common / "act_qmaster").write_text("localhost\n")
        _write_amended(
            common / "bootstrap",
            (self.DEFAULTS / "default-bootstrap").read_text(),
            admin_user="none",
            ignore_fqdn="true",
            spooling_params=root / "database",
            qmaster_spool_dir=root / "master",
        )
        _write_amended(
            root / "global",
            (self.DEFAULTS / "default-configuration").read_text(),
            execd_spool_dir=root / "node",
            min_uid=0,
            min_gid=0,
            mailer="/bin/true",
            login_shells="none",
            reporting_params="accounting=true accounting_flush_time=00:00:00",
        )
        self.succeed(self.TOOLS / "spoolinit", "berkeleydb", "libspoolb", root / "database", "init")
        for kind, source in {
            "configuration": root / "global",
            "complexes": self.DEFAULTS / "util/resources/centry",
            "usersets": self.DEFAULTS / "util/resources/usersets",
            "pes": self.DEFAULTS / "util/resources/pe",
            "managers": "root",
        }.items():
            self.succeed(self.TOOLS / "spooldefaults", kind, source)

    def _configure(self, show, load, **settings):
        _write_amended(self._root / "settings", self.succeed("qconf", show), **settings)
        self.succeed("qconf", load, self._root / "settings")


class Slurm(Cluster):
    name, queue, warning = "slurm", "test", "SIGTERM"

    def start(self, root):
        require_programs("munged", "slurmctld", "slurmd", "sbatch")
        settings = {
            "ClusterName": "sandbox",
            "SlurmctldHost": "localhost",
            "SlurmUser": "root",
            "AuthInfo": f"socket={root}/munge.socket",
            "StateSaveLocation": root / "master",
            "SlurmdSpoolDir": root / "node",
            **{f"{daemon}PidFile": root / f"{daemon}.pid" for daemon in ("Slurmctld", "Slurmd")},
            **{f"{daemon}LogFile": root / f"{daemon}.log" for daemon in ("Slurmctld", "Slurmd")},
            "MailProg": "/bin/true",
            "ProctrackType": "proctrack/pgid",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
            "KillWait": SECONDS_FROM_WARNING_TO_KILL,
            "SlurmdParameters": "config_overrides",  # believe the next line, whatever the machine
            "NodeName": f"localhost CPUs={SLOTS} RealMemory=4000",
            "PartitionName": f"{self.queue} Nodes=localhost Default=YES",
        }
        config = root / "slurm.conf"
        config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        self.env["SLURM_CONF"] = str(config)
        self.succeed("mungekey", "--create", f"--keyfile={root}/munge.key")
        files = (f"--{kind}-file={root}/munge.{kind}" for kind in ("key", "pid", "log", "seed"))
        # --force, as pytest's folders are closed to other users.
        self.start_daemon("munged", "--force", f"--socket={root}/munge.socket", *files)
        self.start_daemon("slurmctld")
        self.start_daemon("slurmd")
        wait_for(lambda: self.succeed("sinfo", "--noheader", "--format=%t").strip() == "idle")

    def jobs(self):
        return set(self.succeed("squeue", "--noheader", "--format=%F").split())

    def cancel(self, job):
        self.succeed("scancel", job)


def _write_amended(path, text, **settings):
    """Write Grid Engine's `name value` lines with some values replaced."""
    lines = [line for line in text.splitlines() if line.strip()]
    lines = [f"{key} {settings[key]}" if (key := x.split()[0]) in settings else x for x in lines]
    path.write_text("\n".join(lines) + "\n")
