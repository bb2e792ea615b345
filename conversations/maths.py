"""Tells the Markdown parser about maths, so that its underscores, stars and backslashes survive."""

import comrak

_MOST_FORMULAS = 500


class Dialect:
    """CommonMark with maths, and with the named extensions of comrak."""

    def __init__(self, *extensions: str) -> None:
        self._dollars = _options("math_dollars", *extensions)
        self._brackets_too = _options("math_dollars", "math_latex", *extensions)

    def options_for(self, text: str) -> comrak.ExtensionOptions:
        # The parser searches the rest of the paragraph for each opening bracket, which is quadratic.
        is_bounded = text.count(r"\(") + text.count(r"\[") <= _MOST_FORMULAS
        return self._brackets_too if is_bounded else self._dollars


def _options(*extensions: str) -> comrak.ExtensionOptions:
    options = comrak.ExtensionOptions()
    for name in extensions:
        setattr(options, name, True)
    return options
