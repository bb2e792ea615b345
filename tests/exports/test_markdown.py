"""Judged by markdown-it, which the export itself does not use."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from exports.document import Document
from exports.markdown import contained, inline
from exports.wording import words_in
from hashee_sdk.messages import disclose
from tests.shares.helpers import assistant, call, change, tool, user

NOW = datetime(2027, 1, 1, tzinfo=UTC)
PARSER = MarkdownIt("commonmark")
PARSER.validateLink = lambda address: True
PIECES = [
    *"\n\n\n\r\t `*_[]()<>!#$|\\=-&界",
    *[
        "\n\n",
        "    ",
        "# ",
        "\n## ",
        "\n===",
        "\n---",
        "```",
        "\n```\n",
        "~~~",
        "> ",
        "- ",
        "1. ",
        "$$",
        "word",
    ],
    *["<h2>", "<div ", "<pre", "<script>", "<!--", "<?", "![a](https://a.org)", "[a](javascript:a)", "![a]"],
    *[
        "\n\n[a]: ",
        "[a]",
        "&#106;avascript:a",
        "https://a.org",
        "\u2028",
        "\x0b",
        "\x0c",
        "\xa0",
        "\0",
        "\ufeff",
    ],
]
awkward = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def export(messages, title, *, full):
    document = Document(words_in("en"), full=full)
    for message in messages:
        document.add({"role": message["role"], **disclose(message)})
    return document.render(title=title, agent=title, created_at=NOW, now=NOW).decode()


@settings(max_examples=500)
@given(awkward, awkward, awkward, st.booleans())
def test_a_parser_sees_exactly_the_title_and_the_sections(goal, conclusion, name, full):
    calls = [call("a", name, {"command": name}), call("b", name, goal, summary=name)]
    messages = [user(goal), assistant(conclusion, toolCalls=calls, fileChanges=[change(name, "CREATED")])]

    tokens = PARSER.parse(export([*messages, tool("a", goal)], name, full=full))

    headings = [(each.tag, each.level) for each in tokens if each.type == "heading_open"]
    assert headings == [("h1", 0)] + [("h2", 0)] * (4 + full)
    names = [tokens[at + 1].content for at, each in enumerate(tokens) if each.type == "heading_open"]
    assert names[1:5] == ["Goal", "Conclusion", "Key steps", "File changes"]
    for token in [*tokens, *(child for each in tokens for child in each.children or [])]:
        assert token.type not in ("html_block", "html_inline", "image")
        assert not token.attrs.get("href", "").startswith("javascript:")


@settings(max_examples=300)
@given(awkward)
def test_a_line_of_text_reads_as_it_was_written(text):
    words = " ".join(text.replace("\0", "").split())

    for frame in ("# {}", "- {}"):
        found = [each for each in PARSER.parse(frame.format(inline(words))) if each.type == "inline"]
        assert "".join(child.content for each in found for child in each.children) == words


@pytest.mark.parametrize(
    "text",
    [
        "Plain **bold**, a [link](https://a.org) and <https://b.org>.\n\n- one\n  - two\n\n> quoted",
        "| a | b |\n|---|---|\n| `x` | y |",
        "```python\n# a comment\nif a<b: print('<div>![x](y)')\n```",
        "~~~\n```\n# inside\n~~~",
        "1. Run:\n   ```sh\n   # now\n   ```",
        "    # indented <b>code</b>",
        "Use `Vec<String>`, 然后 `<br>` and ``a`<b>``.",
        "$a<b$ and $c>d$, \\(x_1 * y_1\\), $$\\sum_{i<n} \\{a\\} \\\\ #$$",
        "\\[\n\\begin{aligned} a &= b \\\\\n- c &< d \\end{aligned}\n\\]",
        "a < b > c, issue #12, C#",
    ],
)
def test_harmless_text_is_untouched(text):
    assert contained(text) == text


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("# One\ntext\n## Two ##", "**One**\n\ntext\n\n**Two**"),
        ("Title\n===\ntext", "**Title**\n\ntext"),
        ("> ## Quoted\n> text", "> **Quoted**\n>\n> text"),
        ("- # Item\n- next", "- **Item**\n\n- next"),
        ("````py\n# open\n```", "````py\n# open\n```\n````"),
        ("one\r# two", "one\n\n**two**"),
        ("<details>\n```\n<b>\n```\n</details>", "\\<details>\n```\n<b>\n```\n\\</details>"),
        ("界 `<i>` <i>", "界 `<i>` \\<i>"),
        ("<pre\xa0open", "\\<pre\xa0open"),
        ("\n\ufeff\ta<h2>", "\ta<h2>"),
        ("[nowhere]()", "[nowhere]\\()"),
        ("So $n![a]$.", "So `$n![a]$`."),
        ("<!-- open", "\\<!-- open"),
        ("![chart](https://a.org/c.png)", "[chart](https://a.org/c.png)"),
        ("[a](javascript:alert(1))", "[a]\\(javascript:alert(1))"),
        ("So:\n\n$$\na\n=\nb\n$$\n\nDone.", "So:\n\n```latex\n$$\na\n=\nb\n$$\n```\n\nDone."),
        ("Let $a<b>c$.", "Let `$a<b>c$`."),
        ("[a](&#106;avascript:a)", "```text\n[a](&#106;avascript:a)\n```"),
    ],
)
def test_repairs(text, result):
    assert contained(text) == result


@settings(max_examples=300)
@given(awkward, awkward)
def test_fenced_code_survives_whatever_follows_it(code, after):
    code = re.sub("[\r\0]", "", code)

    assert code in contained(f"``````````````````````\n{code}\n``````````````````````\n\n{after}")
