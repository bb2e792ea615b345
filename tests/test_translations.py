"""The Chinese catalogue says everything that the code and templates say, with the same blanks to fill."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from babel.messages.pofile import read_po

from tests.servers import ROOT

CATALOGUE = "locale/zh_Hans/LC_MESSAGES/django.po"
# Python's blanks, the browser's blanks, and markup.
KEPT = re.compile(r"%(?:\(\w+\))?[sd%]|\{\w+\}|<code>.*?</code>|<[^>]+>")
HAN = "[\u4e00-\u9fff]"


def messages(root):
    with (root / CATALOGUE).open("rb") as file:
        return {(message.context, message.id): message for message in read_po(file) if message.id}


def forms(text):
    return [text] if isinstance(text, str) else list(text)


@pytest.fixture(scope="module")
def translations():
    """Each English text, and its Chinese. Chinese has one form for both singular and plural."""
    return [
        (english, forms(message.string)[0])
        for message in messages(ROOT).values()
        for english in forms(message.id)
    ]


def test_the_catalogue_has_exactly_the_texts_in_use(tmp_path):
    if not shutil.which("xgettext"):
        pytest.skip("gettext is not installed")
    # Extracting writes beside each template, so it runs on a copy.
    packages = [marker.parent for marker in ROOT.glob("*/__init__.py") if marker.parent.name != "tests"]
    for folder in [*packages, ROOT / "templates", ROOT / "locale", ROOT / "scripts"]:
        shutil.copytree(
            folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("__pycache__", "static")
        )
    subprocess.run([tmp_path / "scripts/translate"], env=os.environ | {"PYTHON": sys.executable}, check=True)

    assert messages(tmp_path).keys() == messages(ROOT).keys(), "Run scripts/translate."


def test_every_text_is_translated():
    assert [key for key, each in messages(ROOT).items() if each.fuzzy or not all(forms(each.string))] == []


def test_blanks_and_markup_are_kept(translations):
    assert [
        (english, chinese)
        for english, chinese in translations
        if Counter(KEPT.findall(english)) != Counter(KEPT.findall(chinese))
    ] == []


def test_chinese_has_full_width_punctuation_and_a_space_before_latin(translations):
    slip = re.compile(rf"""{HAN}[,.:;?!()"'A-Za-z0-9]|[,.:;?!()"'A-Za-z0-9]{HAN}""")
    assert [chinese for _, chinese in translations if slip.search(KEPT.sub(" ", chinese))] == []
