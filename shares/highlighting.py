"""Colours for code. Pygments costs microseconds for each character, so a page has an allowance."""

from functools import cache
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer

PAGE_CHARS = 24_000
_BLOCK_CHARS = 8_000
_LINE_CHARS = 500
# Common languages only: whoever writes a message must not get to pick among 600 sets of regular expressions.
_NAMES = (
    "bash sh shell zsh console powershell c cpp c++ csharp cs css scss diff patch docker dockerfile go "
    "graphql html xml ini java javascript js jsx json kotlin lua make makefile nginx php python r ruby rb "
    "rust rs scala sql swift terraform hcl toml typescript ts tsx yaml"
)
_LANGUAGES = frozenset(_NAMES.split())
_ALIASES = {
    "yml": "yaml",
    "jsonc": "json",
    "golang": "go",
    "patch": "diff",
    "python3": "python",
    "py": "python",
}
_CLASSES = {
    "Comment": "c",
    "Keyword": "k",
    "Keyword.Constant": "n",
    "Keyword.Type": "t",
    "Operator.Word": "k",
    "Literal.String": "s",
    "Literal.Number": "n",
    "Name.Attribute": "n",
    "Name.Builtin": "t",
    "Name.Class": "f",
    "Name.Decorator": "f",
    "Name.Function": "f",
    "Name.Tag": "f",
    "Generic.Inserted": "add",
    "Generic.Deleted": "del",
    "Generic.Prompt": "c",
    "Generic.Subheading": "c",
}


class Highlighter:
    def __init__(self) -> None:
        self._allowance = PAGE_CHARS

    def html(self, code: str, language: str) -> str:
        language = _ALIASES.get(language, language)
        fits = len(code) <= min(_BLOCK_CHARS, self._allowance)
        if not (language in _LANGUAGES and fits and max(map(len, code.split("\n"))) <= _LINE_CHARS):
            return escape(code)
        self._allowance -= len(code)
        pieces, run, current = [], "", ""
        for _, kind, text in _lexer(language).get_tokens_unprocessed(code):
            if (name := _class_of(kind)) != current:
                pieces.append(_span(run, current))
                run, current = "", name
            run += text
        return "".join([*pieces, _span(run, current)])


def _span(text: str, name: str) -> str:
    return f'<span class="tok-{name}">{escape(text)}</span>' if name else escape(text)


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name  # Late: most workers never need it.

    if language == "python":
        from shares.python_lexer import QuickPythonLexer

        return QuickPythonLexer()
    return get_lexer_by_name(language, startinline=True)


@cache
def _class_of(kind: tuple[str, ...]) -> str:
    return _CLASSES.get(".".join(kind[:2])) or _CLASSES.get("".join(kind[:1]), "")
