"""What runs outside runs inside."""
import pytest

MOVE_UNDER_LANDLOCK = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(void) {
    unsigned long long rights = (1 << 14) - 1; /* with the right to move files */
    struct __attribute__((packed)) { unsigned long long rights; int fd; } rule = {
        rights, open("/", O_PATH)};
    int rules = syscall(444, &rights, sizeof(rights), 0);
    if (rules < 0)
        return 77;
    if (syscall(445, rules, 1, &rule, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        syscall(446, rules, 0))
        return 2;
    return rename("a", "dir/a") != 0;
}"""


def compile_program(project, source, *flags):
    project.host(["gcc", *flags, "-x", "c", "-o", "program", "-"], input=source)


def test_a_program_under_its_own_landlock_rules_moves_a_file(project):
    compile_program(project, MOVE_UNDER_LANDLOCK)
    project.write({"a": "", "dir": None})
    if project.host("./program && mv dir/a a", status=(0, 77)).status == 77:
        pytest.skip("needs Landlock scopes (Linux 6.12 or later)")
    project.run("./program")
    assert "dir/a" in project.changes()
