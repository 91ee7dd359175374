"""The pages of the manual hold together."""
import re

from harness.places import SOURCE

PAGES = sorted((SOURCE / "docs").glob("*.md"))
README = SOURCE / "README"


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [README, *PAGES]:
        for path, anchor in re.findall(r"\]\(([^()#:\s]*)(?:#([^()\s]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_every_page_is_in_the_readme_and_is_installed():
    names = {page.name for page in PAGES}
    for listing in README, SOURCE / "docs/local.mk":
        assert set(re.findall(r"docs/([\w-]+\.md)", listing.read_text())) == names


def test_the_pages_that_the_man_page_names_exist():
    named = set(re.findall(r"[a-z]+\.md", (SOURCE / "docs/ephemeral.1").read_text()))
    assert "guide.md" in named and named <= {page.name for page in PAGES}
