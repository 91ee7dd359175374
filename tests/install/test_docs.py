"""The pages of the manual hold together."""
import re

from harness import manual
from harness.places import SOURCE

PAGES = sorted((SOURCE / "docs").glob("*.md"))
README = SOURCE / "README"


def test_every_link_leads_to_a_file_and_a_heading():
    assert manual.broken_links(SOURCE) == []


def test_every_page_is_in_the_readme_and_is_installed():
    names = {page.name for page in PAGES}
    for listing in README, SOURCE / "docs/local.mk":
        assert set(re.findall(r"docs/([\w-]+\.md)", listing.read_text())) == names


def test_the_pages_that_the_man_page_names_exist():
    named = set(re.findall(r"[a-z]+\.md", (SOURCE / "docs/ephemeral.1").read_text()))
    assert "guide.md" in named and named <= {page.name for page in PAGES}
