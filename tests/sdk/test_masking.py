import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashee_sdk.masking import MASK, mask, mask_json

# Built from pieces, so that no scanner takes this file for a leak.
BODY = "aB3dE6gH9j" * 4
TOKENS = [
    *(prefix + "0f" * 32 for prefix in ("hsk_", "hsu_", "hvk_", "hak_", "hck_")),
    *(
        prefix + BODY
        for prefix in ("ghp_", "github_pat_", "glpat-", "sk-", "sk-proj-", "sk-ant-api03-", "AIza")
    ),
    *(prefix + BODY for prefix in ("xoxb-1-", "sk_live_", "whsec_", "hf_", "npm_", "ya29.")),
    "AKIA" + "IOSFODNN7EXAMPLE",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n"
    f"{BODY}\n{BODY}==\n-----END RSA PRIVATE KEY-----",
]
SETTINGS = [
    ("PASSWORD={}", "hunter"),
    ("PASSWORD={}", "Pa(ss{1<"),
    ("**Password:** `{}`", "letmein"),
    ("The password is {}.", "hunter2"),
    ("密码是{}，别说", "hunter2"),
    ("MAPS_KEY={}", BODY),
    ("export DB_PASSWORD='{}' && run", "two words"),
    ("AWS_SECRET_ACCESS_KEY = {}", "wJalr/K7MDENG+bPxRfiCY"),
    ("aws_secret_access_key={}", BODY),
    ("API_TOKEN={}\nNEXT=1", "my.dotted.value"),
    ("  POSTGRES_PASSWORD: {}\n", "postgres"),
    ("password: {}", "correcthorse"),
    ('{{"apiKey": "{}", "n": 1}}', "abc"),
    (r"{{\"client_secret\": \"{}\"}}", "abc"),
    ('password: str = "{}"', "密码"),
    ("connect(password='{}')", "p@ss"),
    ("run --password={} --fast", "letmein"),
    ("run --token {}", "abc123def"),
    ("my password: {} please", "hunter2"),
    ("Server=a;Password={};Timeout=3", "letmein"),
    ("https://a.test/?access_token={}&page=2", "abcdef"),
    ("postgres://app:{}@db.test/x", "p@ss:word"),
    ("redis://:{}@localhost", "s3cret"),
    ("curl -H 'Authorization: Bearer {}' x", "abc.def"),
    ('{{"Authorization": "Basic {}"}}', "dXNlcjpwYXNz"),
    ("curl -u admin:{} https://a.test", "letmein"),
    ("mysql -u root -p{} db", "letmein"),
    ("https://h.test/share/public/{}", "aB" * 32),
    ("{}\n[output cut]", f"-----BEGIN PRIVATE KEY-----\n{BODY}"),
]
INNOCENT = [
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, sha256 " + "ab12" * 16,
    "123e4567-e89b-12d3-a456-426614174000",
    'password = request.POST["password"]',
    'SECRET_KEY=os.environ["SECRET_KEY"]',
    "API_KEY = settings.API_KEY",
    "const token = await getToken();",
    "login(password=password, token=self.token, secret=None)",
    "def login(user: str, password: str) -> Token:",
    "def f(password=None): g(token=self.a_key):",
    "  password: string;",
    "if password == other or token != '': pass",
    "PASSWORD=$DB_PASS TOKEN=${{ secrets.TOKEN }} API_KEY=<your key>",
    "max_tokens=100, tokenizer='bert', PWD=/home/me",
    "token = '('",
    "The password is 8 letters long. SORT_KEY=created_at SSH_KEY_NAME=laptop2026",
    "The password: it must be long.",
    "task-runner-with-a-very-long-name and sk-learn-is-not-a-secret-key",
    "https://a.test:8080/a@b and git@a.test:x/y.git and postgres://u:${PASS}@db",
    "Authorization: Bearer $TOKEN",
    'text.split("-----BEGIN PRIVATE KEY-----")[1].split("-----END PRIVATE KEY-----")',
    "\ud800 and \0",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:10])
def test_a_token_is_masked_wherever_it_stands(token):
    for frame in ("{}", "use {} now", "密钥是{}。", '("{}")', r"line\n{}\n"):
        assert mask(frame.format(token)) == frame.format(MASK)
    assert mask(json.dumps(token)) == json.dumps(MASK)


@pytest.mark.parametrize(("frame", "secret"), SETTINGS)
def test_only_the_value_of_a_setting_is_masked(frame, secret):
    assert mask(frame.format(secret)) == frame.format(MASK)


@pytest.mark.parametrize("text", INNOCENT, ids=range(len(INNOCENT)))
def test_ordinary_text_and_code_stay(text):
    assert mask(text) == text


@given(
    st.lists(st.sampled_from([*TOKENS, *INNOCENT, *(frame.format(s) for frame, s in SETTINGS), *"\n \"'=:é"]))
)
def test_masking_twice_is_masking_once(pieces):
    masked = mask("".join(pieces))
    assert mask(masked) == masked


def test_json_is_masked_by_key_and_by_value():
    value = {
        "env": {"DB_PASSWORD": "x", "pin_token": 1234, "max_tokens": 5},
        TOKENS[0]: [TOKENS[1]],
        "secret": True,
    }
    assert mask_json(value) == {
        "env": {"DB_PASSWORD": MASK, "pin_token": MASK, "max_tokens": 5},
        MASK: [MASK],
        "secret": True,
    }


def test_a_value_is_masked_when_its_name_stands_beside_it():
    value = [["db", "--password", "x", "--fast", "y"], {"name": "API_KEY", "value": "z"}]
    assert mask_json(value) == [["db", "--password", MASK, "--fast", "y"], {"name": "API_KEY", "value": MASK}]


@pytest.mark.parametrize(
    "text", [f"\x1b[32msk-{BODY}\x1b[0m", f"DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K={BODY}"]
)
def test_colour_codes_hide_no_secret(text):
    assert BODY not in mask(text)
    assert mask("\x1b[32m3 passed\x1b[0m") == "\x1b[32m3 passed\x1b[0m"
