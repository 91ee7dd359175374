"""Other machines, made of namespaces: each function gives the start of an argv."""
import ctypes
import errno
import os
import shlex

from .places import BUILD, in_namespace

CLONE_NEWUSER = 0x10000000
ALLOW, ERRNO, MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7


def move_into(project, argv):
    """From now on, each ephemeral command of the project starts through argv."""
    project.program = project.root / "enter"
    project.program.write_text(
        f'#!/bin/sh\nexec {shlex.join(map(str, [*argv, BUILD / "ephemeral"]))} "$@"\n')
    project.program.chmod(0o755)


def with_limit(kind, count):
    return in_namespace("--mount", f"echo {count} >/proc/sys/user/max_{kind}_namespaces")


def with_kernel_setting(name, value):
    """Shows a file in /proc/sys/kernel that this kernel may not have. It has no effect."""
    return in_namespace("--mount", "mount -t tmpfs settings /proc/sys/kernel; "
                                   f"(cd /proc/sys/kernel; echo {value} >{name}; "
                                   "echo 65534 | tee overflowuid >overflowgid)")


def with_masked_proc():
    return in_namespace("--mount", "mount --bind /dev/null /proc/keys")


def with_devices(project, *names):
    """A /dev with the usual devices and these, each of which is the real /dev/zero."""
    new = project.scratch()
    sources = {name: name for name in ("null", "zero", "full", "random", "urandom", "tty")}
    sources.update(dict.fromkeys(names, "zero"))
    binds = "".join(f"install -D /dev/null {new}/{name}; mount --bind /dev/{source} {new}/{name}; "
                    for name, source in sources.items())
    return in_namespace("--mount", f"mount -t tmpfs devices {new}; {binds}mount --rbind {new} /dev")


def with_strace(project, *options):
    # LeakSanitizer is a tracer itself, and a process can have only one.
    return ["strace", "-qq", "-f", "-o", project.root / "trace",
            "-E", f"ASAN_OPTIONS={project.env['ASAN_OPTIONS']}:detect_leaks=0", *options]


def with_filesystem(project, magic, *paths):
    """statfs gives this type for these paths."""
    return with_strace(project, *(f"--trace-path={path}" for path in paths), "-etrace=statfs",
                       f"-einject=statfs:poke_exit=@arg2={magic.to_bytes(4, 'little').hex()}")


def with_container_filter(project):
    """A seccomp filter that refuses user namespaces, as Docker's does."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(ALLOW))
    first_argument = (ctypes.c_uint64 * 3)(MASKED_EQUAL << 32, CLONE_NEWUSER, CLONE_NEWUSER)
    for call in (b"clone", b"unshare"):
        number = library.seccomp_syscall_resolve_name(call)
        assert library.seccomp_rule_add_array(context, ERRNO | errno.EPERM, number, 1,
                                              first_argument) == 0
    with open(project.root / "filter", "wb") as program:
        assert library.seccomp_export_bpf(context, program.fileno()) == 0
    library.seccomp_release(context)
    return ["sh", "-c", 'exec bwrap --dev-bind / / --seccomp 9 "$@" 9<"$0"', program.name]


def with_overlay_root(project, volumes):
    """A container: the root is an overlay, with the workspace as a volume in an overlaid home.

    volumes maps further paths inside to directories of the host. The root's files last from one
    command to the next, in project.root/"container/upper".
    """
    parts = project.root / "container"
    for part in ("image/var/tmp", "image/tmp", "upper", "work", "root"):
        (parts / part).mkdir(parents=True, exist_ok=True)
    words = ["bwrap", "--bind", parts / "root", "/", "--dev", "/dev", "--ro-bind",
             parts / "image/tmp", "/dev/shm"]
    for inside, outside in volumes.items():
        words += ["--bind", outside, inside]
    for name in ("/bin", "/lib", "/lib64", "/sbin", "/usr", "/etc", "/proc", "/sys", BUILD,
                 project.workspace):
        words += ["--symlink", os.readlink(name), name] if os.path.islink(name) else [
            "--bind-try", name, name]
    options = f"userxattr,lowerdir={parts}/image,upperdir={parts}/upper,workdir={parts}/work"
    return [*in_namespace("--mount", f"mount -t overlay -o {options} image {parts}/root"), *words]
