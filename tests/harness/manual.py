"""The links of the manual, in the sources or in an installed copy."""
import re

LINK = re.compile(r"\]\(([^()#:\s]*)(?:#([^()\s]+))?\)")


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(top):
    """top holds the README, which links to every page in docs."""
    broken = []
    for page in [top / "README", *sorted(top.glob("docs/*.md"))]:
        for path, anchor in LINK.findall(page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    return broken
