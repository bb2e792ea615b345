"""Recognise the tool calls that carry the contents of files, which stay with their owner."""

import re
from typing import Any, NamedTuple

import orjson

WITHHELD = "[file contents withheld]"

_FILE_TOOLS = re.compile(
    r"read|view|cat|open|write|edit|create|replace|patch|multiedit|\w*artifacts?"
    r"|filesearch|myfilesbrowser"
    r"|notebook(?:read|edit)|editnotebook|apply(?:patch|diff)|strreplace\w*|searchreplace|texteditor\w*"
    r"|insertcontent|\w+textdoc|(?:read|view|open|get|write|create|edit|update|save|append|replace|push)\w*"
    r"files?(?:contents?)?"
)
_PATH_KEYS = ("file_path", "path", "filePath", "notebook_path", "target_file", "filename", "file", "paths")
_BODY_KEYS = frozenset(
    ("content", "contents", "file_text", "old_string", "new_string", "old_str", "new_str", "edits", "diff")
)
_LOCATOR_KEYS = (*_PATH_KEYS, "offset", "limit", "view_range", "start_line", "end_line", "title", "workdir")
_COMMAND_KEYS = ("command", "cmd", "code", "script", "source", "input")

# A program that prints files does so when it starts a pipeline; further on it only filters.
_PRINTS_FILES = re.compile(
    r"""(?:^|[;&\n("'`]|\|\||\bxargs |-exec |\b(?:do|then|sudo) |\s-l?c )[ \t]{0,8}(?:/usr)?(?:/bin/)?"""
    r"(?:(?:cat|bat|tac|nl|head|tail|sed|awk|less|more|diff|jq|xxd|strings|Get-Content|gh pr diff)"
    r"(?:\s(?!<<)|\W,|$)"
    r"|git (?:-C \S{1,200} |--no-pager )?(?:diff|show|blame)\b(?! --(?:stat|name-))"
    r"|(?:grep|rg) [^|;\n]{0,200}(?<= )-[ABC] ?\d)"
    r"|\.read(?:_text|lines)?\(\)|\b(?:readFile(?:Sync)?|read_file)\("
)
_PATCH = "*** Begin Patch"
_HEREDOC = re.compile(r"""<<-? ?\\?["']?[A-Za-z_]""")
_WRITES_FILE = re.compile(r"(?<![\d>&-])>>? ?(?!/dev/)[^\s&>]|\b(?:tee|patch|apply)\b")
_ECHOES = re.compile(r"""\b(?:echo|printf) (?:-\w+ )?(?=["'])""")
_REDIRECT = re.compile(r"""["'] ?>>? ?(?!/dev/)[^\s&>]""")
_LISTING = re.compile(r"^(?:@@ -\d+(?:,\d+)? \+\d| {2,8}\d+[→\t].*\n {2,8}\d+[→\t])", re.MULTILINE)


class Verdict(NamedTuple):
    arguments: Any
    """What may be shared of the arguments."""
    private_result: bool


def parse_arguments(arguments: Any) -> Any:
    """Providers send arguments as a JSON value or as its text."""
    if isinstance(arguments, str) and arguments.lstrip()[:1] in ("{", "["):
        try:
            return orjson.loads(arguments)
        except orjson.JSONDecodeError:
            pass
    return arguments


def command_text(command: Any) -> str:
    """A command is a line of shell or a list of words."""
    if isinstance(command, list):
        return " ".join(word for word in command if isinstance(word, str))
    return command if isinstance(command, str) else ""


def path_of(arguments: Any) -> str:
    paths = (arguments.get(key) for key in _PATH_KEYS) if isinstance(arguments, dict) else ()
    return next((path for path in paths if path and isinstance(path, str)), "")


def judge_call(name: str, arguments: Any) -> Verdict:
    """`arguments` are parsed. They come back as the same object where nothing is withheld."""
    tool = re.sub(r"[^a-z]", "", re.split(r"__|[.:/]", name.lower())[-1])
    if not isinstance(arguments, dict):
        text = command_text(arguments)
        if _FILE_TOOLS.fullmatch(tool):
            return Verdict(WITHHELD if arguments else arguments, True)
        cut = _without_body(text)
        return Verdict(arguments if cut is text else cut, bool(_PRINTS_FILES.search(text)))
    if _FILE_TOOLS.fullmatch(tool) or (path_of(arguments) and not _BODY_KEYS.isdisjoint(arguments)):
        kept = {key: value if _locates(key, value) else WITHHELD for key, value in arguments.items()}
        return Verdict(arguments if kept == arguments else kept, True)
    prints = tool == "grep" and arguments.get("output_mode") == "content"
    for key, value in arguments.items():
        text = command_text(value)
        if key in _COMMAND_KEYS or _PATCH in text:
            cut = _without_body(text)
            prints = prints or bool(_PRINTS_FILES.search(cut))
            if cut is not text:
                arguments = arguments | {key: cut}
    return Verdict(arguments, prints)


def looks_like_file(result: str) -> bool:
    """A diff or a numbered listing, whichever tool printed it."""
    return ("@@ -" in result or "→" in result or "\t" in result) and bool(_LISTING.search(result))


def _locates(key: str, value: Any) -> bool:
    if key in _LOCATOR_KEYS:
        return not isinstance(value, dict) and "\n" not in command_text(value)
    if key == "command":  # One editor tool takes "view", "create" and so on here.
        return isinstance(value, str) and value.isidentifier()
    return value is None or isinstance(value, bool | int | float)


def _without_body(command: str) -> str:
    """Cut a command where the text of a patch, or of a file that it writes, begins."""
    cuts = [command.find(_PATCH)]
    if "<<" in command:
        at = 0
        for line in command.split("\n"):
            at += len(line) + 1
            if _HEREDOC.search(line) and _WRITES_FILE.search(line):
                # In a script, the command is a string literal whose line breaks are escaped.
                escaped = line.find("\\n", line.find("<<"))
                cuts.append(at if escaped < 0 else at - len(line) - 1 + escaped)
                break
    if (echo := _ECHOES.search(command)) and (redirect := _REDIRECT.search(command, echo.end() + 1)):
        text = command[echo.end() : redirect.start()]
        if "\n" in text or text.count("\\n") > 1:
            cuts.append(echo.end())
    cut = min((at for at in cuts if 0 <= at < len(command)), default=None)
    return command if cut is None else command[:cut] + WITHHELD
