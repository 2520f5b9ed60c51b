import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from loaded import cells

from fermi_mcts._documents import build_index, find_sources, index_of, open_index, sources
from fermi_mcts._documents.index import FILE_NAME
from fermi_mcts._documents.passages import LONGEST_PASSAGE, pieces, sentences
from fermi_mcts._documents.readers import read_source
from fermi_mcts._errors import FermiError
from fermi_mcts._web.uploads import Uploads

NOTE = "Our café ships 4,200 parcels a day."
RECORD = json.dumps({"docid": "7", "title": "Otter", "text": "An otter weighs 9 kg."})


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    [source], _ = find_sources([path])
    return list(read_source(source, lambda _: None))


def found(folder, query):
    return [passage.text for passage in open_index(folder).search(query, 5)]


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "depot.txt").write_text(NOTE, encoding="utf-8")
    return tmp_path / "notes"


@pytest.fixture
def index(notes, tmp_path):
    build_index(find_sources([notes])[0], tmp_path / "index")
    return tmp_path / "index"


def test_every_kind_of_file_is_searchable(fermi, notes, tmp_path):
    (notes / "wiki.jsonl.gz").write_bytes(gzip.compress(RECORD.encode()))
    (notes / "fleet.csv").write_text('vehicle,Mass (kg)\nvan,"2,100"\n')
    (notes / "倉庫.md").write_text("東京の倉庫には棚が三百ある。", encoding="utf-8")
    (notes / "logo.png").write_bytes(b"\x89PNG")
    status, out, err = fermi("index", notes, "--out", tmp_path / "index")
    assert (status, "4 passages from 4 files" in out, "logo.png" in err) == (0, True, True)
    assert found(tmp_path / "index", "shipped by the CAFE") == [NOTE]
    assert found(tmp_path / "index", "vans") == ["vehicle: van; Mass (kg): 2,100"]
    assert found(tmp_path / "index", "東京にある棚") == ["東京の倉庫には棚が三百ある。"]
    [otter] = open_index(tmp_path / "index").search('otters" OR NEAR(*', 5)
    assert (otter.document, otter.title) == ("Otter, wiki.jsonl.gz #7", "Otter")
    assert found(tmp_path / "index", "?") == []


def test_rare_terms_rank_first_and_common_ones_drop_out(notes, tmp_path, monkeypatch):
    (notes / "depot.txt").write_text("Red van.\n\nRed bus.\n\nRed tram.\n\nBlue ferry.\n\nCab.")
    build_index(find_sources([notes])[0], tmp_path / "index")
    assert found(tmp_path / "index", "red ferry")[:2] == ["Blue ferry.", "Red van."]
    monkeypatch.setattr("fermi_mcts._documents.index.MOST_POSTINGS", 2)
    assert found(tmp_path / "index", "red ferry") == ["Blue ferry."]


def test_markdown_is_unwrapped_and_keeps_its_headings(tmp_path):
    text = "# Leeds\n## Fleet\nWe own **12** vans and\n3 [lorries](x.md).\n\n- Staff: 35\n"
    assert [(p.document, p.heading, p.text) for p in read(tmp_path, "ops.md", text)] == [
        ("ops.md:3", "ops > Leeds > Fleet", "We own 12 vans and 3 lorries."),
        ("ops.md:6", "ops > Leeds > Fleet", "Staff: 35"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_other_encodings_read_alike(tmp_path, encoding):
    assert [p.text for p in read(tmp_path, "a.txt", f"{NOTE}\r\n".encode(encoding))] == [NOTE]


def test_large_files_are_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "WHOLE_FILE", 100)
    lines = f"{RECORD}\r\n".encode() * 9
    assert len(read(tmp_path, "a.jsonl.gz", gzip.compress(lines))) == 9
    with pytest.raises(FermiError, match="line 10: not UTF-8"):
        read(tmp_path, "b.jsonl", lines + b"\xe9\n")
    monkeypatch.setattr(sources, "LARGEST_TABLE", 100)
    with pytest.raises(FermiError, match="Split it"):
        read(tmp_path, "c.csv", "a,b\n" * 99)


def test_long_text_is_cut_between_sentences():
    text = "Mt. Fuji is approx. 3.8 km high. " * 100 + "x" * 3000
    cut = list(pieces(text))
    assert max(map(len, cut)) <= LONGEST_PASSAGE
    assert sentences(cut[1])[0] == "Mt. Fuji is approx. 3.8 km high."
    assert "".join("".join(cut).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"\x00\x01\x02\x00\x00\xff" * 9, "not a text file"),
        ("a.txt", b" \n", "a.txt holds no text"),
        ("a.pdf", b"%PDF-", "a.pdf is damaged"),
        ("a.jsonl", RECORD.encode() + b"\n{oops\n", "line 2: not JSON"),
        ("a.jsonl", b"[1]\n", "line 1: expected an object"),
        ("a.jsonl.gz", gzip.compress(RECORD.encode())[:-9], "damaged gzip"),
        ("a.csv", b"York,900,3\nLeeds,42,5\n", "row 1: the columns need names"),
        ("a.docx", b"PK\x03\x04", "a.docx is damaged"),
    ],
)
def test_bad_input_is_named_and_the_index_survives(fermi, index, tmp_path, name, content, cause):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / name).write_bytes(content)
    status, _, err = fermi("index", tmp_path / "bad", "--out", index)
    assert (status, cause in err) == (2, True), err
    assert found(index, "parcels") == [NOTE]
    assert fermi("index", tmp_path / "bad", "--out", tmp_path / "new")[0] == 2
    assert not (tmp_path / "new").exists()


def test_a_folder_that_is_no_index_is_left_alone(fermi, notes):
    status, _, err = fermi("index", notes, "--out", notes)
    assert (status, "is not an index" in err) == (2, True)
    assert [path.name for path in notes.iterdir()] == ["depot.txt"]


def test_an_open_index_survives_a_killed_build_and_sees_the_next(index, notes):
    opened = open_index(index)
    (notes / "depot.txt").write_text("We ship 9 parcels.")
    dying = (
        "import os, sys; from pathlib import Path; from fermi_mcts._documents import *;"
        "notes, index = map(Path, sys.argv[1:]);"
        "build_index(find_sources([notes])[0], index, lambda _: os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", dying, notes, index]).returncode == 9
    assert opened.search("parcels", 1)[0].text == NOTE
    build_index(find_sources([notes])[0], index)
    assert opened.search("parcels", 1)[0].text == "We ship 9 parcels."
    assert [path.name for path in index.glob("*.sqlite")] == [FILE_NAME]


def test_a_second_build_is_refused_while_one_runs(index, notes):
    files, _ = find_sources([notes])
    with pytest.raises(FermiError, match="Another"):
        build_index(files, index, lambda _: build_index(files, index))


@pytest.mark.parametrize("kept", [0, 50, 8192])
def test_a_damaged_index_says_so_and_can_be_rebuilt(fermi, index, notes, kept):
    (index / FILE_NAME).write_bytes((index / FILE_NAME).read_bytes()[:kept])
    with pytest.raises(FermiError, match=r"is damaged .* Rebuild it"):
        open_index(index)
    assert fermi("index", notes, "--out", index)[0] == 0


@pytest.mark.parametrize("damage", ["DROP TABLE passages", "UPDATE frequencies SET passages = ''"])
def test_a_damaged_cell_says_so(index, damage):
    with closing(sqlite3.connect(index / FILE_NAME)) as database, database:
        database.execute(damage)
    with pytest.raises(FermiError, match="is damaged"):
        found(index, "parcels")


def test_a_missing_index_is_refused(notes):
    with pytest.raises(FermiError, match="There is no index"):
        open_index(notes)


def test_a_streamed_file_is_text_with_lines_up_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "WHOLE_FILE", 5)
    monkeypatch.setattr(sources, "LONGEST_LINE", 10)
    assert len(read(tmp_path, "a.txt", "We ship 9.\r\nWe ship 8.")) == 2
    with pytest.raises(FermiError, match="line 1: longer than 10 bytes"):
        read(tmp_path, "a.txt", "We ship 10.\n")
    with pytest.raises(FermiError, match="line 1: not UTF-8"):
        read(tmp_path, "a.txt", "We 9\n".encode("utf-16-le"))


@pytest.fixture
def files_read(monkeypatch):
    names = []

    def noted(source, on_read):
        names.append(source.name)
        return read_source(source, on_read)

    monkeypatch.setattr("fermi_mcts._documents.index_writer.read_source", noted)
    return names


def test_one_more_file_in_a_folder_is_all_that_is_read(notes, files_read):
    for name in ("jan.csv", "feb.csv"):
        (notes / name).write_text("site,cost\nYork,5\n")
        index_of([notes])
    assert cells(index_of([notes]).database)["cost"] == [5, 5]
    assert files_read == ["depot.txt", "jan.csv", "feb.csv"]


def test_an_upload_reads_only_itself_and_a_removed_one_leaves_no_trace(tmp_path, files_read):
    uploads = Uploads(tmp_path / "visit")
    uploads.add("../../jan.csv", b"site,cost\nYork,5\n")
    uploads.add("feb.csv", b"site,cost\nKendal,7\n")
    uploads.add("notes.md", b"The kendal depot closes.")
    assert cells(open_index(uploads.index).database)["cost"] == [7, 5]
    uploads.add("notes.md", NOTE.encode())
    uploads.remove("feb.csv")
    assert cells(open_index(uploads.index).database) == {"site": ["York"], "cost": [5]}
    assert found(uploads.index, "kendal parcels") == [NOTE]
    assert b"kendal" not in (uploads.index / FILE_NAME).read_bytes().lower()
    assert files_read == ["jan.csv", "feb.csv", "notes.md", "notes.md"]
    assert [path.name for path in tmp_path.iterdir()] == ["visit"]


def test_a_refused_upload_changes_nothing(tmp_path):
    uploads = Uploads(tmp_path)
    uploads.add("a.csv", b"site,cost\nYork,5\n")
    with pytest.raises(FermiError, match=r"^a\.csv, line 2: a quotation mark is never closed"):
        uploads.add("a.csv", b'site,cost\nYork,"7\n')
    assert (uploads.names, uploads.in_bin()) == (["a.csv"], [])
    assert (uploads.files / "a.csv").read_bytes().endswith(b"5\n")
    assert cells(open_index(uploads.index).database)["cost"] == [5]


def test_the_next_upload_mends_a_damaged_index(tmp_path):
    uploads = Uploads(tmp_path)
    uploads.add("a.csv", b"site,cost\nYork,5\n")
    content = (file := uploads.index / FILE_NAME).read_bytes()
    file.write_bytes(content[:-4096] + b"\xff" * 4096)
    uploads.add("b.csv", b"site,cost\nHull,7\n")
    assert cells(open_index(uploads.index).database)["cost"] == [5, 7]
