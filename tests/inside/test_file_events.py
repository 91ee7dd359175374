"""What the host saves raises a file event inside, and leaves nothing in the session."""
import pytest

from harness.places import TOOLS
from harness.processes import WAIT

# It ends at the first event after which the file reads as wanted, and says when it is watching.
WATCH = """
const [watched, file, wanted] = process.argv.slice(2), fs = require("fs");
const read = () => fs.existsSync(file) ? fs.readFileSync(file, "utf8").trim() : "gone";
read();
fs.watch(watched, () => setTimeout(() => read() == wanted && process.exit(0), 200));
fs.writeFileSync("/tmp/ready", "");
"""


def watching(project, *words):
    project.write({"watch.js": WATCH})
    return project.running(f"noted; node watch.js {' '.join(words)} & "
                           "until [ -e /tmp/ready ]; do sleep 0.01; done; pause; wait $!",
                           name="s", keep=True)


@pytest.mark.parametrize("watched", ["dir/a", "dir"])
@pytest.mark.parametrize("save, wanted", [
    ("echo new >dir/a", "new"), ("mv ~/new dir/a", "new"), ("rm dir/a", "gone")],
    ids=["in place", "by rename", "deleted"])
def test_a_watcher_hears_of_a_save(project, watched, save, wanted):
    project.write({"dir/a": "old\n"})
    project.write_home({"new": "new\n"})
    with watching(project, watched, "dir/a", wanted):
        project.host(save)
    assert not list(project.state.glob("sessions/s/layers/*.upper/dir"))


def test_a_watcher_hears_of_a_new_file(project):
    project.write({"dir": None})
    with watching(project, "dir", "dir/a", "new"):
        project.host("echo new >dir/a")
    assert project.changes() == {}


def test_a_directorys_default_acl_is_left_alone(project):
    project.write({"dir/a": "old\n"})
    with watching(project, "dir", "dir/a", "new"):
        project.host("mkdir dir/shared; setfacl -d -m o::rw dir/shared dir; echo new >dir/a")
    assert project.host("getfacl dir dir/shared").out.count("default:other::rw-") == 2
    assert project.changes() == {}


@pytest.mark.full
@pytest.mark.parametrize("save", ["echo 'export default 2' >main.js", "sed -i s/1/2/ main.js"])
def test_a_real_vite_serves_what_the_host_saves(project, save):
    """vite keeps what it has served until its watcher tells of a change."""
    if not (TOOLS / "vite/bin/vite").exists():
        pytest.skip("needs vite, which tests/run --full installs")
    project.env["PATH"] += f":{TOOLS}/vite/bin"
    project.write({"main.js": "export default 1\n"})
    served = "curl -s http://127.0.0.1:5173/main.js | grep -q 'export default %d'"
    with project.running(f"""{WAIT}
            vite --host 127.0.0.1 >&2 &
            settled "{served % 1}"; pause; soon "{served % 2}" """, net="none", keep=True):
        project.host(save)
    assert "main.js" not in project.changes()
