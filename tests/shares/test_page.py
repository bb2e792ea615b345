import re
from html import unescape
from html.parser import HTMLParser

import pytest
from django.contrib.sessions.models import Session
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments.lexers.python import PythonLexer

from shares.highlighting import _LANGUAGES, PAGE_CHARS, Highlighter, _class_of
from shares.prose import Prose
from shares.python_lexer import QuickPythonLexer
from tests.servers import ROOT
from tests.shares.helpers import (
    PIXEL,
    assistant,
    audit_rows,
    call,
    change,
    chat,
    http,
    session_with,
    signed_in,
    tool,
    user,
)

ATTACK = '"><script>alert(1)</script><img src=x onerror=alert(1)>'


def tags_of(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def assert_inert(html):
    for tag, attributes in tags_of(html):
        assert tag not in {"script", "style", "iframe", "object", "svg", "form", "input", "button", "base"}
        assert not any(name == "style" or name.startswith("on") for name in attributes)
        assert re.match(r"(?i)https?://|mailto:|[#?]|/static/", attributes.get("href", "#"))
        assert re.match(r"data:image/(png|jpeg|gif|webp);", attributes.get("src", PIXEL))


@pytest.fixture
def show(alice, bob):
    def page(messages, **options):
        return http(bob).get(alice.share(session_with(alice, messages, **options)).url).text

    return page


def test_it_names_the_session_its_agent_and_who_shared_it(alice, bob, bot):
    bot.send(bot.conversation_id, "On it.")
    alice.rename_session(bot.conversation_id, "My week")

    html = signed_in(bob).get(alice.share(bot.conversation_id).url).text

    for words in ("<title>My week", "Shared by Alice", "<li>DemoBot</li>", "<p>On it.</p>"):
        assert words in html


def test_users_text_stays_text_in_every_place(alice, show):
    alice.user.display_name = ATTACK
    alice.user.save(update_fields=["display_name"])
    calls = [
        call(ATTACK, ATTACK, {ATTACK: ATTACK, "n": [ATTACK]}, summary=ATTACK),
        call("c", arguments=ATTACK),
    ]
    messages = [
        user(ATTACK),
        assistant(f"```{ATTACK}\n{ATTACK}\n```", toolCalls=calls, fileChanges=[change(ATTACK, "CREATED")]),
        tool(ATTACK, ATTACK),
    ]

    html = show(messages, title=ATTACK)

    assert_inert(html)
    assert unescape(html).count(ATTACK) >= 12


def test_each_result_is_folded_with_its_call_and_each_message_has_an_anchor(show):
    calls = [call("a", arguments={"command": "ls"}), call("b", arguments='{"query": "cats"}')]
    messages = [user("Go", images=[PIXEL]), assistant(toolCalls=calls), tool("b", "meow", isError=True)]

    html = show([*messages, tool("a", "\x1b[1mREADME\x1b[0m"), tool("lost", "stray"), assistant("Done")])

    listing, search, stray = re.findall(r'<details class="step".*?</details>', html, re.DOTALL)
    assert ">README<" in listing
    assert all(words in search for words in ("<span>cats</span>", "meow", "Failed"))
    assert "stray" in stray
    ids = [
        attributes["id"] for _, attributes in tags_of(html) if re.fullmatch(r"m\d", attributes.get("id", ""))
    ]
    assert sorted(ids) == [f"m{number}" for number in range(1, 7)]
    assert f'src="{PIXEL}"' in html


def test_a_long_run_of_steps_is_folded_and_whole(show):
    html = show([assistant(toolCalls=[call(f"c{number}") for number in range(40)])])

    assert "34 more steps" in html
    assert html.count('class="step"') == 40


def test_file_changes_are_merged_by_path(show):
    first, second = change("a.py", "CREATED", 10), change("a.py", "MODIFIED", 2, 1)

    html = show([user("1"), assistant(fileChanges=[first]), user("2"), assistant(fileChanges=[second])])

    assert html.count("a.py") == 1
    assert "Created</span><code>a.py</code><ins>+12</ins><del>−1</del>" in html


def test_plain_links_lead_through_the_whole_session_in_both_directions(alice, bob):
    session = session_with(alice, chat(12))
    url = alice.share(session).url
    alice.send(session, "question 13")

    def follow(address, relation):
        pages = []
        while address is not None:
            html = http(bob).get(url + address).text
            pages.append([int(number) for number in re.findall(r"question (\d+)", html)])
            address = next((each["href"] for _, each in tags_of(html) if each.get("rel") == relation), None)
        return pages

    assert follow("?utm_source=mail", "prev") == [[8, 9, 10, 11, 12], [3, 4, 5, 6, 7], [1, 2]]
    assert follow("?afterMessageId=0", "next") == [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [11, 12]]
    assert (alice.get_share(session).view_count, len(audit_rows())) == (1, 7)


def test_signing_in_comes_back_without_the_token_in_an_address_or_the_database(alice, bob):
    token, browser = alice.share(session_with(alice, chat(7))).token, http()
    bob.user.set_password("a long passphrase")
    bob.user.save()

    away = browser.get(f"/share/{token}?beforeMessageId=3")
    cookie = away.cookies["share_return"]
    assert token not in away["Location"]
    assert (cookie["httponly"], cookie["max-age"]) == (True, 900)
    back = browser.post(away["Location"], {"login": "bob", "password": "a long passphrase"}, follow=True)

    assert back.redirect_chain[-1][0] == f"/share/{token}?beforeMessageId=3"
    assert "question 1" in back.text
    assert not browser.cookies["share_return"].value
    assert all(token not in str(row.get_decoded()) for row in Session.objects.all())


def test_coming_back_too_late_says_what_to_do(bob):
    response = signed_in(bob).get("/share/resume/0a1b2c3d")

    assert (response.status_code, "once more" in response.text) == (404, True)


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("Steps:\n- one\n  - two", "<li>one\n<ul>\n<li>two</li>"),
        ("Sizes:\n| a |\n|--:|\n| 1 |", '<td align="right">1</td>'),
        ("~~no~~", "<del>no</del>"),
        ("- [x] done", "☑ done"),
        ("# Top", '<h3 class="level-1">Top</h3>'),
        ("```python\nreturn 'a<b'", '<span class="tok-k">return</span> <span class="tok-s">&#x27;a&lt;b'),
        ("```nonesuch\na < b\n```", "<code>a &lt; b\n</code>"),
        ("```\n<div>\n```", "<code>&lt;div&gt;\n</code>"),
        ("<div>\n**a**\n</div>", "&lt;div&gt;<br />\n<strong>a</strong>"),
        ("<https://example.org>", '<a href="https://example.org" rel="noopener noreferrer nofollow">'),
        ("[a](javascript:alert(1))", "<a>a</a>"),
        ("[a](src/main.py)", "<a>a</a>"),
        ("![a](https://example.org/a.png)", 'nofollow"><span class="remote-image">a</span></a>'),
        ("[![a](https://a.org/i)](https://b.org)", 'b.org" rel="noopener noreferrer nofollow"><span'),
        (f"![a]({PIXEL})", f'<img src="{PIXEL}" alt="a">'),
        ("$a_1 * b_1 * c$ costs $5", "$a_1 * b_1 * c$</span> costs $5"),
        ("**重点：**内容", "<strong>重点：</strong>内容"),
    ],
)
def test_markdown(markdown, html):
    assert html in Prose().html(markdown)


PIECES = [
    *"\n\n`[]()<>!\"' \\$|-#*",
    *[
        "```",
        "```js\n",
        "![",
        "](",
        "<script>",
        "<svg onload=a>",
        "<!--",
        "&#106;avascript:a",
        "javascript:a",
    ],
    *["https://a.org/", "data:image/svg+xml;base64,AA", PIXEL, "[x]: ", "[x]", "- [ ] ", "\ufdd0", "//a.org"],
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_no_markdown_loads_or_runs_anything(markdown):
    assert_inert(Prose().html(markdown))


def test_a_flood_of_open_formulas_is_read_as_plain_text():
    assert "maths" in Prose().html(r"\(a\) " * 500)
    assert "maths" not in Prose().html(r"\(a\) " + r"\(" * 500)


def test_highlighting_changes_no_character_in_any_language():
    code = '\n$ if (a < b) { say("x&y", \'z\') } # note\r\n\t<tag attr="1">\n+ 加 -- /* open\n'

    for language in _LANGUAGES:
        assert unescape(re.sub("<[^>]*>", "", Highlighter().html(code, language))) == code, language


def test_the_quick_python_lexer_colours_as_pygments_does():
    def colours(lexer, code):
        return [_class_of(kind) for _, kind, text in lexer.get_tokens_unprocessed(code) for _ in text]

    awkward = (
        "if (n := f\"{a!r:>{w}} (b)\"): x[1:.5], {\"k\": lambda: -1}\nmatch (x):\n    case [_, *_]: '''a'''\n"
    )
    for code in [awkward, *(file.read_text(encoding="utf-8") for file in (ROOT / "shares").glob("*.py"))]:
        assert colours(QuickPythonLexer(), code) == colours(PythonLexer(), code)


def test_highlighting_stops_at_the_pages_allowance():
    highlighter, block = Highlighter(), "return 1\n" * 500

    coloured = ["tok-k" in highlighter.html(block, "python") for _ in range(8)]

    assert coloured == [number < PAGE_CHARS // len(block) for number in range(8)]
