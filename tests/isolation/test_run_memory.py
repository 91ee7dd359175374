"""--max-memory: by a cgroup where the tests' account has one, as under --vm, and else measured."""
import json

import pytest

from harness.hogs import FORK_LOOP, HEAP, LIMIT, WAIT, holding, python

SEGMENT = """libc.shmat.restype = ctypes.c_void_p
address = libc.shmat(libc.shmget(0, 128 * M, 0o600), None, 0)
ctypes.memset(address, 1, 128 * M)
"""
HOGS = {
    "heap": HEAP,
    "spread": f"for n in 1 2 3 4; do {holding('kept = b' + repr('x') + ' * 24 * M')} & done; wait",
    "tmpfs": "head -c 128M /dev/zero >/dev/shm/big",
    "own tmpfs": f"""unshare -Urm sh -c '
        mount -t tmpfs none /tmp; head -c 128M /dev/zero >/tmp/big; {WAIT}'""",
    "memfd": holding("fd = os.memfd_create('m')\nfor _ in range(128): os.write(fd, b'x' * M)"),
    "shared mapping": holding("kept = fill(mmap.mmap(-1, 128 * M))"),
    "detached segment": holding(SEGMENT.replace("128", "40")
                                + "libc.shmdt(ctypes.c_void_p(address)); kept = b'x' * 40 * M"),
    "nested segment": f"unshare -Uri {holding(SEGMENT)}",
    "nested": f"unshare -Urpfm --mount-proc {HEAP}",
    "not dumpable": holding("libc.prctl(4, 0, 0, 0, 0); kept = b'x' * 128 * M"),
    "first thread gone": python("""import threading
def hog():
    while 'zombie' not in open('/proc/self/status').read():
        time.sleep(0.01)
    kept = b'x' * 128 * M
    time.sleep(120)
threading.Thread(target=hog).start()
libc.pthread_exit(None)"""),
}
# Each holds 36M for several looks, in a way that a careless count would take for twice that.
MODEST = {
    "forked workers": """kept = b'x' * 36 * M
for n in range(8):
    if os.fork() == 0:
        time.sleep(0.3 + n / 50); os._exit(0)""",
    "shared mapping": "kept = mmap.mmap(-1, 36 * M); os.fork(); fill(kept)",
    "mapped memfd": """fd = os.memfd_create('m'); os.ftruncate(fd, 36 * M)
os.fork(); kept = fill(mmap.mmap(fd, 0))""",
    "mapped tmpfs": """fd = os.open('/dev/shm/f', os.O_RDWR | os.O_CREAT); os.ftruncate(fd, 36 * M)
kept = fill(mmap.mmap(fd, 0))""",
    "attached segment": SEGMENT.replace("128", "36"),
    "before exec": """kept = b'x' * 36 * M; os.mkfifo('/tmp/slow')
os.system('(sleep 0.5; echo >/tmp/slow) &')
os.posix_spawn('/bin/true', ['true'], {},
               file_actions=[(os.POSIX_SPAWN_OPEN, 0, '/tmp/slow', os.O_RDONLY, 0)])""",
    "reserved": "kept = mmap.mmap(-1, 2**36, mmap.MAP_PRIVATE, 0)",
    "cached files": """os.system('head -c 100M /dev/zero >/var/tmp/f')
kept = mmap.mmap(os.open('/var/tmp/f', os.O_RDONLY), 0, prot=mmap.PROT_READ); kept[::4096]""",
}


def assert_ended_with_work_kept(project, script, limit=LIMIT):
    result = project.run(f"echo done >work; {script}", max_memory=limit, commit=True, status=124)
    assert "more memory than --max-memory allows" in result.err
    assert "work" not in project.files()
    project.commit()
    assert project.files() == {"work": "done\n"}


@pytest.mark.parametrize("hog", HOGS)
def test_a_hog_is_ended_and_the_work_is_kept(project, hog):
    assert_ended_with_work_kept(project, HOGS[hog])


def test_a_fork_loop_is_ended_and_the_work_is_kept(project):
    assert_ended_with_work_kept(project, FORK_LOOP, "16M")


@pytest.mark.parametrize("use", MODEST)
def test_a_page_counts_once_and_only_if_it_cannot_be_taken_back(project, use):
    project.run(python(f"{MODEST[use]}\ntime.sleep(0.6)"), max_memory=LIMIT, discard=True)


def test_a_tmpfs_of_the_hosts_does_not_count(project):
    shown = project.scratch("/dev/shm")
    (shown / "big").write_bytes(b"x" * 20 * 2**20)
    assert project.run(f"wc -c <{shown}/big", ro=shown, max_memory="16M").out == f"{20 * 2**20}\n"


def test_the_limit_is_named_wherever_the_run_is_told_of(project):
    report = project.root / "report.json"
    result = project.run(f"touch work; {HEAP}", max_memory=LIMIT, commit=True, report=report,
                         status=124)
    assert "was ended at the memory limit" in result.err
    assert "memory limit" in project.summary()
    assert json.loads(report.read_text())["exit_status"] == 124
    record, = project.state.glob("**/record.json")
    assert json.loads(record.read_text())["run"]["limit"] == "memory"


def test_a_guest_is_inside_the_limit(project):
    run = project.start("pause", max_memory=LIMIT)
    project.ephemeral("exec", "--", "sh", "-c", HEAP, status=137)
    assert "--max-memory" in run.wait(124).err


def test_a_resume_takes_the_limit_from_its_flags_and_the_config(project):
    brief = python("kept = b'x' * 128 * M; time.sleep(0.3)")
    project.run(f"touch work; {HEAP}", max_memory=LIMIT, status=124)
    project.resume(brief)
    project.write_home({".config/ephemeral/config": f"max-memory = {LIMIT}\n"})
    project.resume(HEAP, status=124)
    project.resume(brief, max_memory="none")


def test_the_smallest_limit_is_enough_for_a_shell(project):
    project.run("echo done >work", max_memory="16M", commit=True)
    assert project.read("work") == "done\n"


def test_node_runs_webassembly(project):
    """Each such memory reserves gigabytes of addresses."""
    script = """
        const add = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
            '0061736d0100000001070160027f7f017f030201000707010361646400000a09010700200020016a0b',
            'hex'))).exports.add;
        const memories = [1, 2, 3].map(() => new WebAssembly.Memory({initial: 160}));
        memories.forEach(memory => new Uint8Array(memory.buffer).fill(1));
        setTimeout(() => console.log(add(40, memories.length - 1)), 300);"""
    assert project.run(["node", "-e", script], max_memory="256M", max_cpus=1).out == "42\n"


@pytest.mark.full
def test_the_jvm_runs_and_starts_programs(project):
    project.write({"Main.java": """class Main {
        public static void main(String[] words) throws Exception {
            byte[] kept = new byte[64 << 20];
            java.util.Arrays.fill(kept, (byte) 1);
            for (int n = 0; n < 50; n++)
                new ProcessBuilder("true").start().waitFor();
            System.out.println(Runtime.getRuntime().availableProcessors() + kept[0]);
        }}"""})
    assert project.run(["java", "Main.java"], max_memory="512M", max_cpus=1).out == "2\n"


@pytest.mark.parametrize("key, value", [
    *(("max-memory", value) for value in ("0", "-1G", "512", "15M", "lots", "1e9", "9" * 30, "8X")),
    *(("max-cpus", value) for value in ("0", "-1", "1.5", "2K", "all", "9" * 30))])
def test_a_bad_value_is_refused_wherever_it_stands(project, key, value):
    def assert_refused(*flags):
        result = project.ephemeral(*flags, "echo", "ran", status=125)
        assert key in result.err and f'"{value}"' in result.err
        assert result.out == ""

    assert_refused(f"--{key}={value}")
    project.write({".ephemeral.conf": f"{key} = {value}\n"})
    assert_refused()
    (project.workspace / ".ephemeral.conf").unlink()
    project.write_home({".config/ephemeral/config": f"{key} = {value}\n"})
    assert_refused()


def test_a_project_lowers_the_limits_without_trust(project):
    project.write_home({".config/ephemeral/config": "max-memory = 1G\nmax-cpus = 2\n"})
    project.write({".ephemeral.conf": f"max-memory = {LIMIT}\nmax-cpus = 1\n"})
    result = project.run(f"nproc; {HEAP}", status=124)
    assert result.out == "1\n" and "trust" not in result.err
