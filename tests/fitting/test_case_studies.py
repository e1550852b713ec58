import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def sms():
    return runpy.run_path(str(EXAMPLES / "sms_spam.py"))


def test_breast_cancer(run, tmp_path):
    out = run("breast_cancer.py", "--plot", tmp_path / "curves.png")
    assert "linear regression: 171 of 188" in out
    assert "logistic regression: 172 of 188" in out
    assert "fixes 3 and breaks 2" in out
    assert "Inconclusive" in out
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_both_forms_of_the_messages_read_alike(sms, tmp_path):
    (tmp_path / "uci").write_text('ham\t"Hi, you\nspam\tWin £5, now\n', encoding="utf-8")
    kaggle = 'v1,v2,,,\nham,"""Hi, you",,,\nspam,Win £5, now,,\n'
    (tmp_path / "spam.csv").write_text(kaggle, encoding="latin-1")
    for name in ("uci", "spam.csv"):
        labels, texts = sms["read"](tmp_path / name)
        assert (list(labels), texts) == (["ham", "spam"], ['"Hi, you', "Win £5, now"])


def test_copies_of_a_message_stay_on_one_side(sms):
    texts = [text.format(i) for i in range(40) for text in ("You WON {} prizes!", "won {} prize")]
    messages = np.array([sms["prepare"](text) for text in texts])
    train, test = sms["split"](messages)
    assert len(test) == 20
    assert not set(train // 2) & set(test // 2)


@pytest.mark.parametrize(
    ("name", "rows"), [("spam.csv", "5,572"), ("SMSSpamCollection.txt", "5,574")]
)
def test_sms_spam(run, real, name, rows):
    out = run("sms_spam.py", real / "sms-spam" / name)
    assert out.startswith(f"{rows} messages, 747 of them spam")
    assert 95 < float(re.search(r"tf-idf +([\d.]+)%", out)[1]) < 97.5
    assert out.count("Better: counts") == 2
