"""What an atomic save keeps, and what it does when Windows says no."""

import errno
import os
from pathlib import Path

import pytest

import rulecast
from rulecast.base.files import write_atomically


@pytest.fixture
def saved():
    Path("night.yaml").write_bytes(b"old")
    return Path("night.yaml")


@pytest.mark.skipif(not hasattr(os, "getuid") or os.getuid(), reason="only root can give a file away")
def test_a_save_keeps_the_owner_the_group_and_the_permissions(saved):
    os.chown(saved, 1234, 5678)
    saved.chmod(0o640)
    os.utime(saved, (0, 0))
    write_atomically(saved, b"new", overwrite=True)
    now = saved.stat()
    assert (now.st_uid, now.st_gid, now.st_mode & 0o777, saved.read_bytes()) == (1234, 5678, 0o640, b"new")
    assert now.st_mtime > 0


def held_open(monkeypatch, times):
    replace, refusals = os.replace, iter(range(times))

    def refusing(*paths):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(*paths)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def test_a_save_waits_for_a_scanner(saved, monkeypatch):
    held_open(monkeypatch, 3)
    write_atomically(saved, b"new", overwrite=True)
    assert saved.read_bytes() == b"new"


def test_a_file_that_stays_held_is_named_as_the_cause(saved, monkeypatch):
    held_open(monkeypatch, 1000)
    with pytest.raises(rulecast.RulesError, match=r"another program is holding it open\n.*OneDrive"):
        write_atomically(saved, b"new", overwrite=True)
    assert saved.read_bytes() == b"old" and sorted(os.listdir()) == ["night.yaml", "skirmish.yaml"]


def test_a_browser_has_neither_links_nor_owners(saved, monkeypatch):
    for name in ("link", "chown"):
        monkeypatch.delattr(os, name)
    write_atomically(Path("other.yaml"), b"made", overwrite=False)
    write_atomically(saved, b"new", overwrite=True)
    assert (Path("other.yaml").read_bytes(), saved.read_bytes()) == (b"made", b"new")
