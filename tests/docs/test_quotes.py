"""The manual's quotes are what their files hold.

A page marks a quote with a comment on the line before its fence, which names a file from the root:

    <!-- quote: examples/ct.cpp -->

The block must be whole lines of that file, at any indentation. A line of `...`, bare or as a
comment, stands for lines that are left out.
"""

import re
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MARK = re.compile(r"<!--\s*quote\b")
QUOTE = re.compile(r"<!-- quote: (\S+) -->\s*^```\w*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
GAP = re.compile(r"^ *(?:// |# |/\* )?\.\.\.(?: \*/)?\n", re.MULTILINE)


def holds(source, quote):
    lines = source.splitlines(keepends=True)
    start = 0
    for part in filter(str.strip, GAP.split(quote)):
        wanted, length = textwrap.dedent(part), part.count("\n")
        for first in range(start, len(lines)):
            if textwrap.dedent("".join(lines[first : first + length])) == wanted:
                start = first + length
                break
        else:
            return False
    return start > 0


class Quotes(unittest.TestCase):
    def test_every_quote_is_in_its_file(self):
        count = 0
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
            text = page.read_text(encoding="utf-8")
            quotes = QUOTE.findall(text)
            count += len(quotes)
            with self.subTest(page=page.name):
                marks = [line for line in text.splitlines() if MARK.match(line)]
                self.assertEqual(len(quotes), len(marks), "a mark has no fenced block after it")
            for file, quote in quotes:
                with self.subTest(page=page.name, file=file):
                    source = (ROOT / file).read_text(encoding="utf-8")
                    self.assertTrue(holds(source, quote), f"the file no longer holds:\n{quote}")
        self.assertGreater(count, 0)

    def test_only_whole_lines_in_their_order_pass(self):
        source = "f() {\n    a;\n    b;\n    c;\n}\n"
        for quote in ["a;\nb;\n", "f() {\n    // ...\n    c;\n}\n", "a;\n...\nc;\n"]:
            self.assertTrue(holds(source, quote), quote)
        for quote in ["a;\nc;\n", "c;\n...\na;\n", "a\n", "a;\n  b;\n", "...\n", ""]:
            self.assertFalse(holds(source, quote), quote)


if __name__ == "__main__":
    unittest.main()
