"""Every link between the manual's pages leads to a file, and to a heading if it names one."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ +(.*)$", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")


def anchors(text):
    """As GitHub makes them."""
    headings = HEADING.findall(FENCED.sub("", text))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(text):
    return LINK.findall(re.sub(r"`[^`\n]*`", "code", FENCED.sub("", text)))


class Links(unittest.TestCase):
    def test_every_link_has_its_target(self):
        reached = set()
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
            for link in links(page.read_text(encoding="utf-8")):
                file, _, anchor = link.partition("#")
                target = (page.parent / file).resolve() if file else page
                if target != page:
                    reached.add(target)
                with self.subTest(page=page.name, link=link):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target.read_text(encoding="utf-8")))
        self.assertEqual(set(ROOT.glob("docs/**/*.md")) - reached, set(), "no link leads here")

    def test_code_holds_neither_links_nor_headings(self):
        text = "## Any orbit: `views`\n```\n# no\nf[0](x)\n```\n`g[0](y)` [`a`](b.md#c) [d](ftp:e)"
        self.assertEqual(anchors(text), {"any-orbit-views"})
        self.assertEqual(links(text), ["b.md#c"])


if __name__ == "__main__":
    unittest.main()
