"""Makes ephemeral's system calls fail, or kills it at one, through strace."""
import collections
import re

MUTATING = ("mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink "
            "symlinkat mknodat chmod fchmod fchmodat fchown fchownat utimensat fsetxattr setxattr "
            "fremovexattr removexattr ftruncate fallocate openat write pwrite64 copy_file_range "
            "fsync fdatasync syncfs").split()
# "?" lets strace pass over a call that this processor's kernel does not have.
TRACE_MUTATING = "trace=" + ",".join("?" + name for name in MUTATING)
# What a filesystem without RENAME_EXCHANGE and RENAME_NOREPLACE answers.
NO_EXCHANGE = "inject=renameat2:error=EINVAL"

# number counts from 1 among the calls of that name, as strace's when= does.
Call = collections.namedtuple("Call", "name number text")


def traced_argv(project, expressions, *words, children=True):
    # LeakSanitizer is a tracer itself, and a process can have only one.
    return ["strace", "-qq", "-y", "-o", project.root / "trace", *(["-f"] if children else []),
            "-E", f"ASAN_OPTIONS={project.env['ASAN_OPTIONS']}:detect_leaks=0",
            *(f"-e{expression}" for expression in expressions), project.program, *words]


def traced(project, expressions, *words, children=True, status=0):
    """Runs ephemeral with these words, under strace with these -e expressions."""
    return project.host(traced_argv(project, expressions, *words, children=children), status=status)


def trace(project):
    """What the latest traced run logged."""
    return (project.root / "trace").read_text(errors="replace")


def mutating_calls(project):
    """The calls that change a file, in the latest traced run. Their numbers hold only if that was
    traced without its children."""
    seen, calls = collections.Counter(), []
    for line in trace(project).splitlines():
        line = line.lstrip("0123456789 ")  # the process or thread, if children were traced
        # strace also logs every call that is newer than itself.
        if (match := re.match(r"(\w+)\(", line)) and match[1] in MUTATING:
            seen[match[1]] += 1
            if match[1] == "openat" and "O_CREAT" not in line:
                continue
            if not re.search(r"^write\(\d+<(pipe|socket|/proc)|\(INJECTED\)$", line):
                calls.append(Call(match[1], seen[match[1]], line))
    return calls
