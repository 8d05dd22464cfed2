"""The readers here are the standard library's, so that each process starts quickly."""

import ctypes
import itertools
import os
import re
import time
import warnings

import psutil
import pytest

from underwriting.plumbing import capped

CAPS = capped.Caps(megabytes=64, seconds=1)


def test_a_reader_runs_elsewhere_and_its_result_or_error_comes_back():
    assert capped.call(os.getppid, caps=CAPS) == os.getpid()
    with pytest.raises(ValueError, match="invalid literal"):
        capped.call(int, "x", caps=CAPS)


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        ((bytearray, 100 * 2**20), "64 MB of memory"),
        ((re.fullmatch, "(a+)+b", "a" * 60), "limit of 1 s"),
        ((ctypes.string_at, 0), "crashed"),
    ],
)
def test_a_reader_that_overspends_or_crashes_is_stopped(work, cause):
    with pytest.raises(capped.OverCap, match=cause):
        capped.call(*work, caps=CAPS)


def test_a_reader_that_only_waits_is_stopped_by_the_clock():
    with pytest.raises(capped.OverCap, match="limit of 1 s"):
        capped.call(time.sleep, 60, caps=CAPS)


def test_a_reader_gets_no_secrets_and_prints_nothing(monkeypatch, capfd):
    monkeypatch.setenv("UNDERWRITING_AUDIT_KEYS", "secret")
    assert capped.call(os.getenv, "UNDERWRITING_AUDIT_KEYS", caps=CAPS) is None
    assert capped.call(os.write, 1, b"noise", caps=CAPS) == 5
    capped.call(warnings.warn, "noise", caps=CAPS)
    assert capfd.readouterr() == ("", "")


def test_closing_a_stream_ends_its_process():
    before = set(psutil.Process().children())
    numbers = capped.stream(itertools.count, caps=CAPS)
    assert [next(numbers), next(numbers)] == [0, 1]
    [reader] = set(psutil.Process().children()) - before
    numbers.close()
    assert not reader.is_running()
