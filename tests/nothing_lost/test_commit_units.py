"""Files that only make sense together are committed and undone whole, or not at all."""
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

from harness.advice import advised, paste
from harness.faults import trace, traced
from harness.places import TOOLS

ROWS = "insert into t select zeroblob(300) from generate_series(1, 50)"
MIGRATE = "sqlite3 dev.db 'create table added(y); insert into added values(1)'"
# Makes every lease fail, and every filesystem look like NFS.
NFS = r"""
#include <errno.h>
#include <sys/syscall.h>
long syscall(long, ...);
int fcntl(int fd, int command, long argument) {
    if (command != 1024) return syscall(SYS_fcntl, fd, command, argument);
    errno = EAGAIN;
    return -1;
}
int fstatfs(int fd, long *status) {
    int result = syscall(SYS_fstatfs, fd, status);
    *status = 0x6969;
    return result;
}
int fcntl64(int, int, long) __attribute__((alias("fcntl")));
int fstatfs64(int, long *) __attribute__((alias("fstatfs")));
"""


def sql(project, statement, name="dev.db"):
    return project.host(["sqlite3", name, statement]).out.split()


def in_log(statement):
    """A command whose write stays in the -wal file, as a killed server leaves it."""
    return f"sqlite3 dev.db '.dbconfig no_ckpt_on_close on' '{statement}'; test -s dev.db-wal"


def database(project, ignored=""):
    project.git_init({"app": "a\n"})
    project.write({".git/info/exclude": ignored})
    sql(project, "pragma journal_mode=wal; create table t(x)")


@contextmanager
def server(project, mode="rw"):
    address = f"file:{project.workspace}/dev.db?mode={mode}"
    with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
        connection.execute("select * from t")
        yield connection


def held(project):
    return {change.get("held") for change in project.status()["changes"]
            if change["path"].startswith("dev.db")}


@pytest.mark.parametrize("ignored", ["dev.db*", "*.db"])
def test_a_database_that_was_only_read_stays_with_its_server(project, ignored):
    database(project, ignored)
    with server(project) as live:
        live.execute("insert into t values('before')")
        project.run("sqlite3 dev.db 'select * from t'; echo b >>app", name="s")
        assert held(project) == {"open"}
        assert "dev.db stays as the host has it" in project.summary()
        assert "a program on the host has it open" in project.commit().err
        live.execute("insert into t values('after')")
    assert sql(project, "select * from t") == ["before", "after"]
    assert (project.read("app"), project.sessions()) == ("a\nb\n", {"s": "kept"})


@pytest.mark.parametrize("mode", ["rw", "ro"])
def test_an_open_database_is_a_conflict_until_it_is_closed(project, mode):
    database(project)
    sql(project, "pragma journal_mode=delete")
    project.run(MIGRATE + "; echo b >>app")
    with server(project, mode):
        assert project.conflict_reasons() == {"open"}
        assert advised(project.commit(status=123).err, "--on-conflict session") == []
        project.commit(on_conflict="session")
        assert (project.read("app"), sql(project, ".tables")) == ("a\nb\n", ["t"])
    project.commit()
    assert sql(project, ".tables") == ["added", "t"]


def test_the_hosts_log_is_never_laid_over_the_sessions_database(project):
    database(project)
    project.run(MIGRATE + "; echo b >>app")
    project.host(in_log(ROWS))
    before = project.tree()
    project.commit(status=123)
    project.commit(on_conflict="markers", status=123)
    assert project.tree() == before

    project.commit(on_conflict="session")
    assert not (project.workspace / "dev.db-wal").exists()
    project.undo()
    assert project.tree() == before

    said = project.commit(on_conflict="host").err
    paste(project, said, "cp ")
    assert sql(project, "select count(*) from t") == ["50"]
    assert sql(project, ".tables", advised(said, "cp ")[0].split()[-1]) == ["added", "t"]


def test_the_sessions_log_is_never_laid_over_the_hosts_database(project):
    database(project)
    project.run(in_log("create table added(y)") + "; echo b >>app")
    assert "dev.db" not in project.changes()
    sql(project, ROWS)
    project.commit(status=123)
    said = project.commit(on_conflict="session").err
    assert sql(project, "pragma integrity_check; select count(*) from t") == ["ok", "50"]
    for command in advised(said, "cp "):
        project.host(command)
    assert sql(project, ".tables", advised(said, "cp ")[0].split()[-1]) == ["added", "t"]
    assert project.resume("sqlite3 dev.db .tables").out.split() == ["added", "t"]


def test_a_database_that_only_the_session_changed_is_as_after_a_direct_run(project):
    database(project)
    project.host(in_log(ROWS))
    project.run(MIGRATE)
    project.commit()
    assert project.tree() == project.tree_after_direct_run()


def test_a_discarded_database_is_the_hosts_again(project):
    database(project)
    project.host(in_log(ROWS))
    project.run(in_log("select count(*) from t") + "; echo x >>dev.db-shm; echo b >>app")
    project.host(in_log("pragma wal_checkpoint(truncate); " + ROWS))
    project.discard(paths=["dev.db"])
    assert project.resume("sqlite3 dev.db 'select count(*) from t'").out == "100\n"


@pytest.mark.parametrize("verb", ["commit", "discard"])
def test_a_path_takes_the_whole_database_or_is_refused(project, verb):
    database(project)
    project.run(MIGRATE + "; " + in_log(ROWS) + "; echo b >>app")
    assert "only go together" in project.verb(verb, paths=["dev.db-wal"], status=125).err
    project.verb(verb, paths=["dev.db"])
    assert project.changes() == {"app": "modified"}
    assert sql(project, "select count(*) from t") == ["50" if verb == "commit" else "0"]


def test_an_imported_log_needs_the_database_that_it_was_written_for(project):
    database(project)
    project.run(in_log("create table added(y)"), discard=True, export="../out.tar")
    project.ephemeral("import", "../out.tar", "--name", "same")
    assert project.conflict_reasons("same") == set()
    sql(project, ROWS)
    project.ephemeral("import", "../out.tar", "--name", "other")
    assert project.conflict_reasons("other") == {"unit"}


@pytest.mark.parametrize("ignored", ["", "dev.db*"])
def test_an_undo_takes_no_database_from_under_its_log_or_its_server(project, ignored):
    database(project, ignored)
    project.run(MIGRATE, commit=True)
    with server(project):
        assert "a program on the host has open" in project.undo(status=123).err
    project.host(in_log(ROWS))
    project.undo(status=123)
    assert sql(project, "pragma integrity_check; select count(*) from t") == ["ok", "50"]


def test_an_undo_leaves_a_new_ignored_database_whole_once_it_has_been_used(project):
    project.write({".git/info/exclude": "dev.db*"})
    project.run("sqlite3 dev.db 'pragma journal_mode=wal; create table t(x)'; touch app",
                commit=True)
    project.host(in_log(ROWS))
    project.undo()
    assert "app" not in project.files()
    assert sql(project, "select count(*) from t") == ["50"]


def test_an_open_file_is_found_before_anything_is_replaced(project):
    project.move_state_to_another_filesystem()
    project.write({"a": "old", "z.log": "old"})
    project.run("echo new | tee a z.log")
    with open(project.workspace / "z.log", "a"):
        traced(project, ["trace=renameat2"], "commit", children=False, status=123)
    assert "RENAME_EXCHANGE" not in trace(project)


def test_where_no_lease_is_granted_only_a_file_that_is_open_counts_as_open(project):
    project.move_state_to_another_filesystem()
    library = project.root / "nfs.so"
    project.host(["cc", "-shared", "-fPIC", "-x", "c", "-o", library, "-"], input=NFS)
    project.write({"a": "old\n"})
    project.run("echo new >a")
    project.env["LD_PRELOAD"] = str(library)
    with open(project.workspace / "a", "a"):
        project.commit(status=123)
    project.commit()
    assert project.read("a") == "new\n"


def test_a_directory_that_is_one_database_is_not_mixed(project):
    project.write({"data/CURRENT": "1", "data/LOCK": "", "data/1.log": "", "app": "a\n"})
    project.run("echo session >data/2.log; echo b >>app")
    project.write({"data/3.log": "host"})
    assert project.flagged("conflict") == {"data/2.log"}
    project.commit(on_conflict="session")
    assert project.changes() == {"data/2.log": "added"}


def mercurial(project):
    project.write_home({".hgrc": "[ui]\nusername = Tess\n"})
    project.host("hg init; seq 3 >a; seq 3 >b; hg commit -qAm first")
    project.run("echo agent >>a; hg commit -u Agent -m agent", name="s")


@pytest.mark.parametrize("choice", ["refuse", "host", "session"])
def test_a_mercurial_store_that_both_sides_changed_stays_the_hosts(bare_project, choice):
    mercurial(bare_project)
    bare_project.host("echo host >>b; hg commit -m host")
    assert "Mercurial store .hg stays" in bare_project.commit(on_conflict=choice).err
    assert bare_project.host(r"hg verify -q; hg log -T '{desc}\n'; hg status").out == (
        "host\nfirst\nM a\n")
    assert bare_project.sessions() == {"s": "kept"}


def test_a_mercurial_commit_arrives_and_can_be_undone(bare_project):
    mercurial(bare_project)
    log = r"hg verify -q; hg log -T '{desc}\n'"
    for _ in range(2):
        bare_project.commit()
        bare_project.undo()
    bare_project.commit()
    assert bare_project.host(log).out == "agent\nfirst\n"


def test_a_subversion_working_copy_that_both_sides_changed_stays_the_hosts(bare_project):
    bare_project.host("svnadmin create ../repo; svn checkout -q file://$HOME/src/repo .")
    bare_project.run("echo agent >a; svn add -q a")
    bare_project.host("echo host >b; svn add -q b; svn commit -qm host")
    bare_project.commit()
    assert bare_project.host("svn status; svn cat b").out.split() == ["?", "a", "host"]


@pytest.mark.full
def test_jj_status_on_both_sides_is_no_conflict(project):
    if not shutil.which("jj", path=TOOLS / "jj/bin"):
        pytest.skip("needs jj")
    project.env["PATH"] += f":{TOOLS}/jj/bin"
    project.git_init({"a": "a\n", "b": "b\n"})
    project.host("jj git init --colocate")
    project.run("echo agent >>a; jj status")
    project.host("echo host >>b; jj status")
    project.commit()
    assert "divergent" not in project.host("jj status; jj log").out
    assert (project.read("a"), project.read("b")) == ("a\nagent\n", "b\nhost\n")
