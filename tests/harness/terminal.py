"""Terminals to type into and to read as a user does: an emulated one, and tmux."""
import os
import re
import shlex
import termios

import pexpect
import pyte

from .processes import (check_for_crash_notice, check_for_sanitizer_report, check_status,
                        check_unawaited_end, execute, wait_until)

PROMPT = "[d]iff  [r]eview  [k]eep for later  [x] discard ?"
SENSITIVE_QUESTION = "[y]es  [n]o, commit the rest  [b]ack ?"
CONFLICT_QUESTION = "[h]ost  [s]ession  [b]ack ?"

# Handles its keys and its suspension itself, as full-screen programs do.
RAW_PROGRAM = r"""
import os, signal, termios, tty

def say(text):
    os.write(1, f"{text}\r\n".encode())

cooked = termios.tcgetattr(0)
tty.setraw(0)
signal.signal(signal.SIGWINCH, lambda *_: say("size %dx%d" % os.get_terminal_size()))
say("ready")
while (key := os.read(0, 1)) != b"q":
    say(f"key {key.hex()}")
    if key == b"\x1a":
        termios.tcsetattr(0, termios.TCSANOW, cooked)
        os.kill(0, signal.SIGTSTP)
        tty.setraw(0)
        say("back at %dx%d" % os.get_terminal_size())
    if key == b"!":
        os.kill(os.getpid(), signal.SIGKILL)
termios.tcsetattr(0, termios.TCSANOW, cooked)
"""


def status_in(shell):
    shell.expect_last("host$")
    shell.send("echo status=$?\n")
    return int(re.search(r"status=(\d+)", shell.expect(re.compile(r"status=\d+\n")))[1])


class Screen:
    """What both kinds of terminal offer, on top of their text()."""

    def expect(self, wanted):
        """Waits until the screen shows a text or a compiled pattern. Gives the screen."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        return self.wait_for(pattern.search, wanted)

    def expect_last(self, wanted):
        """Waits until wanted is the last thing on the screen, as an open question is."""
        return self.wait_for(lambda text: text.rstrip().endswith(wanted), wanted)

    def wait_for(self, test, wanted="a condition"):
        def shown():
            alive = self.is_alive()
            text = self.text()
            assert alive or test(text), f"it ended without showing {wanted!r}:\n{text}"
            return [text] if test(text) else None
        return wait_until(shown, lambda: f"for {wanted!r} on:\n{self.text()}")[0]


class Terminal(Screen):
    """A program on a pty. raw holds every byte that it wrote, and screen is pyte's."""

    def __init__(self, argv, env, cwd, rows=30, columns=100):
        argv = [str(word) for word in argv]
        self.child = pexpect.spawn(argv[0], argv[1:], env=env, cwd=cwd, dimensions=(rows, columns))
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = 0
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.was_awaited = False

    def is_alive(self):
        return self.child.isalive()

    def text(self):
        try:
            for _ in range(1000):
                chunk = self.child.read_nonblocking(65536, timeout=0)
                self.raw += chunk
                self.stream.feed(chunk)
        except (pexpect.TIMEOUT, pexpect.EOF):
            pass
        return "\n".join(line.rstrip() for line in self.screen.display)

    def send(self, keys):
        self.child.send(os.fsencode(keys))

    def answer(self, question, key):
        """Waits for a question and presses a key. Gives the screen that asked."""
        text = self.expect_last(question)
        self.send(key)
        return text

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def modes(self):
        return termios.tcgetattr(self.child.child_fd)

    def wait(self, status=0):
        """Waits for the program's end and checks its status. Gives the last screen."""
        wait_until(lambda: self.text() is not None and not self.is_alive(), self.text)
        text = self.text()
        self.was_awaited = True
        check_status(self.exit_status(), status, text)
        return text

    def exit_status(self):
        return -self.child.signalstatus if self.child.exitstatus is None else self.child.exitstatus

    def close(self):
        ended_by_itself = not self.is_alive()
        self.child.close(force=True)
        output = os.fsdecode(self.raw)
        check_for_sanitizer_report(output)
        if not self.was_awaited:
            check_for_crash_notice(output)
            if ended_by_itself:
                check_unawaited_end(self.exit_status(), output[-4000:])


class Tmux(Screen):
    """A program under a tmux server of its own. Its last screen stays after it ends."""

    STATUS = re.compile(r"<status (\d+)>")

    def __init__(self, argv, env, cwd, socket, rows=30, columns=100):
        self.env, self.socket = env, socket
        self.was_awaited = False
        script = shlex.join(map(str, argv)) + '; echo "<status $?>"; read -r _'
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "-c", cwd,
                  "sh", "-c", script)

    def tmux(self, *words, status=0):
        return execute(["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words],
                       env=self.env, status=status).out

    def text(self):
        return self.tmux("capture-pane", "-p")

    def is_alive(self):
        return "<status " not in self.text()

    def send(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def press(self, *keys):
        """Presses keys by tmux's names for them: Enter, Down, C-c."""
        self.tmux("send-keys", *keys)

    def resize(self, rows, columns):
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def wait(self, status=0):
        text = self.expect(self.STATUS)
        self.was_awaited = True
        check_status(int(self.STATUS.search(text)[1]), status, text)
        return text

    def close(self):
        try:
            text = "" if self.was_awaited else self.tmux("capture-pane", "-p", status=None)
        finally:
            self.tmux("kill-server", status=None)
        if ended := self.STATUS.search(text):
            check_unawaited_end(int(ended[1]), text)
