"""Replace secrets in text and JSON, and leave hashes, ids and ordinary code as they are.

Whatever scans a whole text runs on RE2, so no input makes it slow. One pass says which patterns occur
at all; nearly always none does, and the text is returned untouched.
"""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import re2

from hashee_sdk import limits

MASK = "[REDACTED]"

Span = tuple[int, int]
Judge = Callable[[Any], Span | None]

_MARK = MASK.encode()
_SHORTEST_SECRET = len("pwd=x")
_LONGEST_NAME = 100
_PASSES = 6

# In an escaped string, the letter of a "\n" hides the start of the next word from "\b".
_START = r"(?:\b|\\[nrt])"
_PASSWORDS = r"pass(?:word|wd|phrase)|[_.-]pass|pwd"
_NAMES = (
    rf"(?i:{_PASSWORDS}|secret|token|credentials?|_auth|secret_key_base"
    r"|(?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing)[_-]?key)"
)
_QUOTED = r"""\\"(?:[^"\\\n]|\\[^"\n])*\\"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\s]+`"""

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_SECRET_NAME = re.compile(rf"(?:{_NAMES}|(?i:authorization|cookie))\Z")
_PASSWORD_NAME = re.compile(rf"(?i:{_PASSWORDS})\Z".encode())
_PLACEHOLDER = re.compile(
    rb"\$[A-Z_]+\Z|\$[a-z_]+\Z|\$\d\Z|\$[{(]|%\(|%s\Z|%\w+%\Z|\{\{|\{[\w.\[]*\}?\Z"
    rb"|<[\w -]*(?:>|\Z)|[*.]+\Z|x{3,}\Z|\[REDACTED\]\Z"
)
_EXPRESSION = re.compile(rb"[!&*]?[A-Za-z_][\w$.:?>-]*[(\[<]|[A-Za-z_]+(?:\??\.[A-Za-z_]\w*)+!?\Z|[(\[]")
_SURELY_CODE = re.compile(rb"(?:os|process|self|settings)\.|[\w.]*[(\[](?:[\w.=]*[)\],]|\Z)")
_KEYWORD = re.compile(
    rb"(?i:none|null|nil|undefined|true|false|str|string|bytes|int|number|bool|boolean|any|text|await|new"
    rb"|required|optional|secretstr|[|>]-?)\.?\Z"
)
_WORDS = re.compile(rb"[A-Za-z_-]+\d{0,3}(?:_[A-Za-z_]+)?\Z")
_KEY_MATERIAL = re.compile(rb"[A-Za-z0-9+/]{32}|\A(?:[\w\s+/=.]|\\[nr])*\w(?:[\s+/=.]|\\[nr])*\Z")


def _always(match: Any) -> Span:
    start, end = match.span(1)
    return start, end


def _unless_placeholder(match: Any) -> Span | None:
    return None if _PLACEHOLDER.match(match[1]) else _always(match)


def _if_random(match: Any) -> Span | None:
    """Tells a key from a hyphenated name that happens to start like one."""
    return (
        None if re.fullmatch(rb"[a-z_-]+\d{0,2}", match[1]) and match[1].count(b"-") > 2 else _always(match)
    )


def _if_not_short(match: Any) -> Span | None:
    return _always(match) if len(match[1]) >= 6 else None


def _if_generated(match: Any) -> Span | None:
    about_a_secret = re.search(rb"_(?:ID|NAME|FILE|PATH|DIR|UR[IL]|TYPE|ALGORITHM)=", match[1])
    mixed = re.search(rb"\d", match[2]) and not match[2].isdigit()
    return (match.start(2), match.end(2)) if mixed and not about_a_secret else None


def _if_key_material(match: Any) -> Span | None:
    """Code that merely looks for the two marker lines has no key between them."""
    return _always(match) if _KEY_MATERIAL.search(match[2][:400]) else None


def _if_literal(match: Any) -> Span | None:
    """Decide whether what is assigned to a secret's name is the secret, or code that fetches it."""
    lead, name, operator, value = match[1], match[2], match[3], match[4]
    start, end = match.span(4)
    password = bool(_PASSWORD_NAME.search(name))
    if name.upper() in (b"PWD", b"OLDPWD") and value.lstrip(b"\"'").startswith((b"/", b"~")):
        return None
    quote = 2 if value.startswith(b'\\"') else int(value[:1] in b"\"'`")
    if quote:
        value = value[quote:-quote]
        if not value or _PLACEHOLDER.match(value):
            return None
        plain = name.lower() == b"token" and not name.isupper() and (len(value) < 8 or b" " in value)
        plain = plain or (not password and value.lower() == name.lower())
        return None if plain else (start + quote, end - quote)

    after = match.string[end : end + 1]
    setting = operator == b"=" and (name.isupper() or lead in (b"?", b"&", b";") or name.startswith(b"--"))
    if lead in (b"?", b"&"):
        value = value.partition(b"&")[0]
    elif lead == b";":
        value = value.partition(b";")[0]
    bare = value.rstrip(b",;:)}]")
    if value.startswith(_MARK) or not bare or _PLACEHOLDER.match(bare) or _KEYWORD.match(bare):
        return None
    span = start, start + len(bare)
    if setting:
        return None if _SURELY_CODE.match(value) else span
    if _EXPRESSION.match(bare):
        return None
    if len(bare) > _LONGEST_NAME or not _WORDS.match(bare):
        return span if password or len(bare) >= 8 else None
    # A bare word is a variable in code, and a value in a configuration file or a sentence.
    if bare != value or bare.lower() == name.lower():
        return None
    if password and bare[-1:].isdigit():
        return span
    if operator.strip(b" \t*") == b":":
        return span if (password or name.isupper()) and after in b"\r\n" else None
    return span if operator == b"=" and name.lower() != b"token" else None


# Group 1 is the secret, unless the judge says otherwise.
_PATTERNS: tuple[tuple[str, Judge], ...] = (
    # Hashee's own keys, tokens and links.
    (r"((?i:h(?:sk|su|vk|ak|ck)_[0-9a-f]{64,}))", _always),
    (r"/share/(?:public/)?([0-9a-fA-F]{64,})", _always),
    # AWS, Google, Azure, DigitalOcean, Alibaba.
    (_START + r"((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}|LTAI[A-Za-z0-9]{16,})", _always),
    (_START + r"(AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|do[opr]_v1_[0-9a-f]{40,})", _always),
    (r"[?&](?i:sig|signature|x-amz-signature|x-goog-signature)=([\w%+/=-]{20,})", _always),
    # GitHub, GitLab, package registries.
    (r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt|ptt)-[\w.-]{19,}[\w-])", _always),
    (_START + r"(npm_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|dckr_pat_[\w-]{20,})", _always),
    # OpenAI, Anthropic and other model providers.
    (_START + r"(sk-[\w-]{20,})", _if_random),
    (_START + r"((?:hf_|gsk_|r8_|xai-|pplx-)[A-Za-z0-9]{30,})", _always),
    # Slack, Discord, Telegram.
    (r"(xox[abeoprs]-[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{10,})", _always),
    (r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})", _always),
    (r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})", _always),
    (r"\d{8}:(AA[\w-]{30,})", _always),
    # Stripe, SendGrid, Shopify, Linear, Notion, Vault, age.
    (_START + r"([sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9+/=]{20,})", _always),
    (_START + r"(SG\.[\w-]{16,}\.[\w-]{16,}|shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,})", _always),
    (_START + r"((?:lin_api_|ntn_)[A-Za-z0-9]{30,}|hvs\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{50,})", _always),
    # JSON Web Tokens.
    (_START + r"(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)+)", _always),
    # Private keys, whole or cut short.
    (
        r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:-{0,4}[^-])*)-{5,}END [A-Z0-9 ]*-----)",
        _if_key_material,
    ),
    (r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[nr])*[A-Za-z0-9+/=]{16,})+)", _always),
    # Credentials in addresses, headers and commands.
    (r"""://[^\s:/?#"'<>\[\]]*:([^\s/"'<>]+)@[\w\[]""", _unless_placeholder),
    (r"https?://([A-Za-z0-9_-]{20,})@\w", _always),
    (
        r"""(?i:authorization)\\?["']?\]?[ \t]*[:=,][ \t]*\\?["']?(?i:bearer|basic|token|bot|apikey)[ \t]+"""
        r"([\w.~+/=:|-]{4,})",
        _always,
    ),
    (r"""(?i:authorization)\\?["']?:[ \t]*\\?["']?([A-Za-z_+/-]*\d[\w.~+/=-]{11,})""", _always),
    (r"\bBearer[ \t]+([A-Za-z._~+/-]*\d[\w.~+/=-]{15,})", _always),
    (r"""\b(?i:cookie): ([\w.-]+=[^\r\n"'\\]{8,})""", _always),
    (r"""\bcurl [^\n|;]{0,200}?(?:-u|--user)[ =]["']?[^\s:"']*:([^\s"']+)""", _unless_placeholder),
    (r"""\s--(?:password|token|api-key|secret) ["']?([^\s"'-]*[\d!@#][^\s"']*)""", _unless_placeholder),
    (
        r"""\b(?:mysql(?:dump)? [^\n|;]{0,100}?-p|sshpass -p ?)["']?([^\s"'-][^\s"']{3,})""",
        _unless_placeholder,
    ),
    # Passwords in a sentence, and variables whose name only hints at a secret.
    (
        r"""(?:(?i:password) is |密码(?:是|为|：|:) ?)["'`]?([!#-&(-_a-~]*\d[\w!#-&*+/=?@^~-]*)""",
        _if_not_short,
    ),
    (
        r"""\b((?:[A-Z0-9_]*_KEY|PASS|[A-Z0-9_]*(?:KEY|SECRET|TOKEN|PASSWORD)_[A-Z0-9]+)=["']?)"""
        r"([\w+][\w+/=!@#%^*-]{7,})",
        _if_generated,
    ),
    # PASSWORD=..., "api_key": "...", secret: str = "..."
    (
        rf"""([?&;]?)([\w.-]*{_NAMES})(?:\\?["']\]?|\*\*)?"""
        r"((?:: ?(?:str|string|String) )?[ \t]*(?:=>|:=|=|:)(?:\*\* )?[ \t]*)"
        rf"""({_QUOTED}|[^\s"'`\\=:][^\s"'`\\]*)""",
        _if_literal,
    ),
)


@cache
def _engine() -> tuple[Callable[[bytes], list[int] | None], Callable[[int], Any]]:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # Match bytes: no pattern needs to know about characters.
    options.max_mem = 32 * limits.MIB
    patterns = re2.Set.SearchSet(options)
    for pattern, _ in _PATTERNS:
        patterns.Add(pattern.encode())
    patterns.Compile()
    return patterns.Match, cache(lambda index: re2.compile(_PATTERNS[index][0].encode(), options))


def mask(text: str) -> str:
    """Return `text` with each secret replaced by `MASK`. Masking the result again changes nothing."""
    if len(text) < _SHORTEST_SECRET:
        return text
    # A terminal's colour codes can split a secret, or hide where it starts. They go only if they hid one.
    if "\x1b" in text and (bare := _TERMINAL_CODE.sub("", text)) != text and (found := _mask(bare)) != bare:
        return found
    return _mask(text)


def _mask(text: str) -> str:
    occurring, compiled = _engine()
    data = original = text.encode("utf-8", "surrogatepass")
    for _ in range(_PASSES):
        spans = [
            span
            for index in occurring(data) or ()
            for match in compiled(index).finditer(data)
            if (span := _PATTERNS[index][1](match))
        ]
        if not spans or (masked := _replace(data, spans)) == data:
            return text if data is original else data.decode("utf-8", "surrogatepass")
        data = masked
    # Each replacement uncovered another secret. Only text built for the purpose does that.
    return MASK


def _replace(data: bytes, spans: list[Span]) -> bytes:
    pieces: list[bytes] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += data[done:start], _MARK
        done = max(done, end)
    return b"".join([*pieces, data[done:]])


def mask_json(value: Any, depth: int = limits.NESTING) -> Any:
    """Mask every string in a JSON value, and whole values under keys such as `password`."""
    if isinstance(value, str):
        return mask(value)
    if not isinstance(value, dict | list):
        return value
    if depth <= 0:
        return MASK
    if isinstance(value, list):
        return [
            MASK if _is_secret_option(before) and _holds_secret(item) else mask_json(item, depth - 1)
            for before, item in pairwise([None, *value])
        ]
    masked = {}
    label = (value.get("name") or value.get("key")) if "value" in value else None
    for key, item in value.items():
        name, secret = mask(key), _is_secret_name(key)
        if key == "value" and isinstance(label, str):  # {"name": "DB_PASSWORD", "value": ...}
            secret = _is_secret_name(label)
        masked[name] = MASK if secret and _holds_secret(item) else mask_json(item, depth - 1)
    return masked


def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-16:]))


def _is_secret_option(word: Any) -> bool:
    """In a command given as a list of words, an option's value is the next one."""
    return isinstance(word, str) and word.startswith("--") and _is_secret_name(word)


def _holds_secret(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value) and not _PLACEHOLDER.match(value.encode("utf-8", "surrogatepass"))
    return bool(value) and not isinstance(value, bool | dict)
