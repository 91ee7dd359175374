"""Steps in the full-screen review."""
import re

LINES = [f"line {number}\n" for number in range(1, 61)]
THREE_HUNKS = "sed -i '1s/.*/first/; 30d' code; printf last >>code"


def open_review(project, *session, rows=24, columns=80):
    review = project.tmux("review", *session, rows=rows, columns=columns)
    review.expect("q keep")
    return review


def leave(review):
    review.send("q")
    review.wait()


def find(review, name):
    """Searches for a file, and waits for its name at the top of the diff."""
    review.send(f"/{name}\r")
    return review.expect(re.compile(rf"\A.*\n[^│\n]*│.*{re.escape(name)}"))


def go_to_line(review, text):
    review.send(f"/{text}\r")
    return review.expect(re.compile(rf"│>.*{re.escape(text)}"))


def write_note(review, text):
    review.send(f"t{text}\r")
    return review.expect(re.compile(rf"│.*Note.*: {re.escape(text[:20])}"))


def commit(review, taken):
    review.send("c")
    review.expect(f"Commit {taken}")
    review.send("y")


def panes(screen):
    """The list's rows and the diff's, each with single spaces."""
    rows = [line.partition("│") for line in screen.splitlines()[1:-1]]
    return [[" ".join(row[side].split()) for row in rows if row[side].strip()] for side in (0, 2)]


def expect_rows(review, *rows):
    """Waits until the list has each of them."""
    return review.wait_for(lambda screen: set(rows) <= set(panes(screen)[0]), rows)
