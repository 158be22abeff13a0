"""Rules from memory, from git, and followed as they change."""

import os
import subprocess
from pathlib import Path

import pytest

import rulecast
from rulecast.api.loading import Follower, load


def game(power):
    steps = "[{set: {damage: power}}]"
    return f"format: 1\nconstants: {{power: {power}}}\nactions:\n  hit: {{results: {{damage: 0}}, steps: {steps}}}\n"


def extending(name):
    return f"format: 1\nextends: {name}\n"


def power_in(rules):
    return rules.action("hit").resolve().results["damage"]


def test_files_in_memory_extend_each_other():
    texts = {"house/mine.yaml": extending("..\\base.yaml").replace("\n", "\r\n"), "base.yaml": game(4).encode("utf-16")}
    assert power_in(load("house/mine.yaml", texts=texts)) == 4
    assert os.listdir() == ["skirmish.yaml"]


def test_unsaved_text_lies_over_the_disk_and_is_not_cached(write):
    write("base.yaml", game(1))
    write("mine.yaml", extending("base.yaml"))
    assert power_in(load("mine.yaml", cached=True)) == 1
    assert power_in(load("mine.yaml", cached=True, texts={os.path.abspath("base.yaml"): game(2)})) == 2
    assert power_in(load("mine.yaml", cached=True)) == 1


def test_a_problem_in_memory_has_its_place():
    with pytest.raises(rulecast.RulesError) as caught:
        load("mine.yaml", texts={"mine.yaml": extending("falout")})
    (problem,) = caught.value.problems
    assert (problem.file, problem.line, problem.column, problem.meant) == ("mine.yaml", 2, 10, "fallout")


@pytest.mark.parametrize("cached", [False, True])
def test_a_follower_keeps_the_last_good_rules(write, cached):
    write("base.yaml", game(1))
    follower = Follower(write("mine.yaml", extending("base.yaml")), cached=cached)
    first = follower.current()
    write("base.yaml", game(1))
    assert follower.current() is first
    write("mine.yaml", extending("later.yaml"))
    broken = follower.current()
    assert (broken.number, broken.rules, [one.code for one in broken.problems]) == (2, first.rules, ["file"])
    assert follower.current() is broken
    write("later.yaml", game(3))
    mended = follower.current()
    assert (mended.number, power_in(mended.rules), mended.previous, mended.problems) == (3, 3, first.rules, ())


def test_a_follower_sees_a_change_that_keeps_size_and_time(write):
    follower, before = Follower(write("mine.yaml", game(1))), os.stat("mine.yaml")
    os.utime(write("mine.yaml", game(2)), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert power_in(follower.current().rules) == 2


def test_a_follower_follows_unsaved_text_and_a_slip_taken_back_is_no_new_version(write):
    follower = Follower(write("mine.yaml", game(1)))
    saved = follower.current().rules
    assert follower.current({"mine.yaml": game("[")}).problems
    assert (follower.current().rules, follower.current().problems) == (saved, ())
    assert power_in(follower.current({"mine.yaml": game(5)}).rules) == 5


def test_a_follower_keeps_the_texts_that_it_was_made_with(write):
    follower = Follower(write("mine.yaml", game(1)), texts={"mine.yaml": game(5)})
    assert (power_in(follower.current().rules), follower.current().number) == (5, 1)
    assert power_in(follower.current({}).rules) == 1


def test_a_follower_turns_down_what_its_user_cannot_use(write):
    follower = Follower(write("mine.yaml", game(1)), require=lambda rules: rules.action("hit"))
    write("mine.yaml", game(2).replace("hit", "miss"))
    assert (power_in(follower.current().rules), follower.current().problems[0].code) == (1, "unknown-name")


def git(*arguments, folder="."):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *arguments], check=True, capture_output=True, cwd=folder)


def commit(folder="."):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Rules"]):
        git(*arguments, folder=folder)


def then_and_now(name, revision="HEAD"):
    return power_in(load(name, revision=revision)), power_in(load(name))


@pytest.mark.parametrize("name", ["now.yaml", "latest/game.yaml", "mine.yaml"])
def test_a_link_leads_where_it_led_in_the_revision(write, name):
    def point_at(version):
        for link, target in (("now.yaml", f"{version}/game.yaml"), ("latest", version)):
            Path(link).unlink(missing_ok=True)
            Path(link).symlink_to(target)

    write("v1/game.yaml", game(1))
    write("v2/game.yaml", game(2))
    write("mine.yaml", extending("latest/game.yaml"))
    point_at("v1")
    commit()
    point_at("v2")
    assert then_and_now(name) == (1, 2)


@pytest.mark.parametrize("git_dir", [".git", "{}/.git", "{}/../other/.git"])
def test_a_hooks_git_dir_does_not_mislead(write, monkeypatch, git_dir):
    write("../other/game.yaml", game(8))
    commit("../other")
    write("game.yaml", game(9))
    write("rules/game.yaml", game(1))
    commit()
    write("rules/game.yaml", game(2))
    monkeypatch.setenv("GIT_DIR", git_dir.format(Path.cwd()))
    assert then_and_now("rules/game.yaml") == (1, 2)


def test_a_repository_that_is_kept_apart_from_its_files(write, monkeypatch):
    write("rules/game.yaml", game(1))
    commit()
    monkeypatch.setenv("GIT_DIR", str(Path(".git").rename("../apart.git")))
    write("rules/game.yaml", game(2))
    assert then_and_now("rules/game.yaml") == (1, 2)


def test_a_submodule_is_read_at_the_commit_that_the_revision_names(write):
    write("../games/core/game.yaml", game(1))
    commit("../games")
    write("mine.yaml", extending("games/core/game.yaml"))
    git("init")
    git("submodule", "add", str(Path("../games").resolve()), "games")
    commit()
    write("games/core/game.yaml", game(2))
    commit("games")
    assert then_and_now("mine.yaml") == (1, 2)
    git("submodule", "deinit", "--force", "games")
    with pytest.raises(rulecast.RulesError, match=r"git submodule update --init`\n  git says: "):
        load("mine.yaml", revision="HEAD")


def test_renames_are_followed_committed_or_staged(write):
    write("base.yaml", game(1))
    write("first.yaml", extending("base.yaml"))
    commit()
    git("mv", "first.yaml", "second.yaml")
    commit()
    write("second.yaml", game(2) + "about: nothing of the first is left\n")
    commit()
    Path("rules").mkdir()
    git("mv", "second.yaml", "rules/third.yaml")
    assert then_and_now("rules/third.yaml", "HEAD~2") == (1, 2)


def test_gits_own_message_is_shown(write):
    write("game.yaml", game(1))
    commit()
    write(".git/config", "[broken\n")
    with pytest.raises(rulecast.RulesError, match=r"git says: .*\.git/config"):
        load("game.yaml", revision="HEAD")
