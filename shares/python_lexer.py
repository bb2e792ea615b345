"""Python is the commonest code in agents' conversations, and Pygments' lexer for it is among the slowest."""

from pygments.lexer import inherit
from pygments.lexers.python import PythonLexer
from pygments.token import Punctuation

_MARK = r"[()\[\]{},;]|:(?!=)"


class QuickPythonLexer(PythonLexer):
    """Half of all tokens are marks and spaces that get no colour, and Pygments tries 40 rules before theirs.

    A line's indentation is left alone: docstrings and `match` are recognised together with it.
    """

    tokens = {"root": [(rf"(?:{_MARK}|(?<=\S) )(?:{_MARK}| )*", Punctuation), inherit]}
