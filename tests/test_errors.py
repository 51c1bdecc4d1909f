import pickle

import pytest

from pcoh.errors import PcohError, Source, Span


def error_at(marked):
    start = marked.index("@")
    return PcohError("wrong", Span(Source("f", marked.replace("@", "")), start, start + 1))


@pytest.mark.parametrize(
    ("marked", "lines"),
    [
        ("a\r\nb\rc @d\r\ne", ["f:3:3: wrong", "  c d", "    ^"]),
        ("\t中e\u0301@x", ["f:1:5: wrong", "   中e\u0301x", "      ^"]),
        ("\x1b[2J@\u202e\ud800", ["f:1:5: wrong", "  \ufffd[2J\ufffd\ufffd", "      ^"]),
        ("a@", ["f:1:2: wrong", "  a", "   ^"]),
        ("a" * 999 + "@" + "b" * 999, ["f:1:1000: wrong", f"  …{'a' * 60}{'b' * 59}…", " " * 63 + "^"]),
    ],
)
def test_rendering(marked, lines):
    error = error_at(marked)
    assert str(error).split("\n") == error._render_traceback_() == lines


def test_an_error_survives_pickling():
    error = error_at("a @b")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
