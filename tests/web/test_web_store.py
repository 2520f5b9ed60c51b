import stat
import time

import pytest

from fermi_mcts._errors import InputError
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.store import Stamp, Store, Version
from fermi_mcts._web.uploads import Uploads

ID = "0123456789ab"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data" / "estimates.sqlite")


def version(question, writer="a", serial=1, base=None, id=ID):
    stamp = Stamp(writer=writer, serial=serial)
    return Version(id=id, stamp=stamp, base=base, draft=PageDraft(question=question))


def titles(store, **search):
    return [each.title for each in store.listed("me", **search)]


def test_a_late_or_repeated_version_changes_nothing(store):
    for each in (version("new", serial=2), version("old"), version("again", serial=2)):
        assert store.save("me", each) == ID
    assert titles(store) == ["new"]


def test_a_tab_that_has_seen_the_last_version_may_replace_it(store):
    store.save("me", first := version("first"))
    assert store.save("me", version("second", "b", base=first.stamp)) == ID
    assert titles(store) == ["second"]


def test_a_tab_that_has_not_gets_one_copy(store):
    store.save("me", version("first"))
    copies = {store.save("me", version(f"other {n}", "b", n)) for n in (1, 2)}
    assert len(copies - {ID}) == 1
    assert titles(store) == ["other 2", "first"]


def test_owners_are_apart(store):
    store.save("me", version("mine"))
    store.save("you", version("yours", "b"))
    store.delete("you", ID)
    store.empty_bin("you")
    assert store.open("me", ID).draft.question == "mine"
    assert store.listed("you") == []
    with pytest.raises(InputError, match="not here"):
        store.open("you", ID)


def test_the_list_is_searched_in_any_case_and_cut_short(store):
    for number, question in enumerate(["Öl in 100% of vans", "Gas", "öl again"]):
        store.save("me", version(question, id=f"{number:012}"))
    assert titles(store, search="ÖL") == ["öl again", "Öl in 100% of vans"]
    assert titles(store, search="ｖａｎｓ ol") == ["Öl in 100% of vans"]
    assert titles(store, search="%") == ["Öl in 100% of vans"]
    assert titles(store, most=1) == ["öl again"]


def test_only_its_user_can_read_it_and_an_emptied_bin_leaves_no_trace(store):
    store.save("me", version("secret merger"))
    store.delete("me", ID)
    store.empty_bin("you")
    assert [each.title for each in store.in_bin("me")] == ["secret merger"]
    store.empty_bin("me")
    assert b"secret merger" not in store.path.read_bytes()
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600


@pytest.mark.parametrize(("days", "left"), [(29, 1), (31, 0)])
def test_the_bin_keeps_estimates_and_files_for_30_days(store, tmp_path, monkeypatch, days, left):
    store.save("me", version("old"))
    store.delete("me", ID)
    uploads = Uploads(tmp_path / "uploads")
    uploads.add("fleet.md", b"We run 40 vans.")
    uploads.remove("fleet.md")
    later = time.time() + days * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(Store(store.path).in_bin("me")) == len(uploads.in_bin()) == left
    assert len([path for path in uploads.folder.rglob("*") if path.is_file()]) == left
