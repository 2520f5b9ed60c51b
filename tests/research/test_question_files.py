import io
import json

import openpyxl
import pytest

from fermi_mcts import InputError
from fermi_mcts._research.questions import read_key, read_questions
from fermi_mcts._tables import decode, read_rows

CLEAN = 'question,answer\n"How heavy is a café’s cat, in kg?",4.5\nHow many ants?,12000\n'
EXPECTED = [("How heavy is a café’s cat, in kg?", 4.5), ("How many ants?", 12000)]
CAT = EXPECTED[0][0]


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="q.csv", keyed=True):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        found = read_questions(path, keyed=keyed)
        return [(q.text, read_key(q.key).si) if keyed else q.text for q in found]

    return from_content


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n,\n\n")),
        f"Questions\nfor Monday, 3 May\n\n{CLEAN}",
        f"```csv\n{CLEAN}Total,12004.5\n```\n",
        f"Question;ANSWER\n{CAT};4,5\nHow many ants?;12.000\n",
        f"sep=;\nquestion;answer\n{CAT};4.5\nHow many ants?;12,000\n",
        f" Answer \t Question \tnote\n4,5\t{CAT}\t\n1,2E+04\tHow many ants?\tx",
        f'question, answer,\n"{CAT}", 4.5,\nquestion,answer\nHow many ants?,"12,000",\n',
    ],
)
def test_a_spreadsheets_file_reads_like_a_clean_one(read, content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize("codec", ["cp932", "utf-8", "utf-16-le"])
def test_japanese_files(read, codec):
    assert read("質問,答え\n東京の人口は何人?,1400万\n".encode(codec)) == [
        ("東京の人口は何人?", 14e6)
    ]


def test_json_in_every_layout(read):
    rows = [{"Question": text, "answer": value, "context": ["x"]} for text, value in EXPECTED]
    assert read("\n\n".join(map(json.dumps, rows)), "q.jsonl") == EXPECTED
    assert read(json.dumps(rows, indent=2).encode("utf-16"), "q.json") == EXPECTED
    assert read(json.dumps({"questions": rows}), "q.txt") == EXPECTED


def test_a_unit_column_completes_a_bare_key(read):
    assert read("question,answer,unit\nHow far?,2,km\nHow long?,3 m,km\n") == [
        ("How far?", 2000),
        ("How long?", 3),
    ]


@pytest.mark.parametrize(
    ("cells", "value", "unit"),
    [
        ("20,$ million", 20e6, "USD"),
        ("5,USD bn", 5e9, "USD"),
        ("5,£k", 5000, "GBP"),
        ("€5,millions", 5e6, "EUR"),
        ("5,in thousands", 5000, ""),
        ("5,'000 people", 5000, ""),
        ("2,million tonnes", 2e6, "tonne"),
        ("3,1/day", 3, "1/day"),
        ("7,L/100km", 0.07, "L/km"),
        ("12,%", 12, "percent"),
        ("2 million,people", 2e6, ""),
    ],
)
def test_a_unit_columns_scale_counts(tmp_path, cells, value, unit):
    (file := tmp_path / "q.csv").write_text(f"question,answer,unit\nHow much?,{cells}\n", "utf-8")
    [question] = read_questions(file, keyed=True)
    assert read_key(question.key).to(unit).value == pytest.approx(value)


def test_a_batch_answers_in_the_unit_without_its_scale(tmp_path):
    (file := tmp_path / "q.csv").write_text("question,unit\nRevenue?,$ million\nFar?,km\n")
    assert [question.unit for question in read_questions(file, keyed=False)] == ["USD", "km"]


@pytest.mark.parametrize("name", ["q.txt", "q.csv"])
@pytest.mark.parametrize("header", ["", "Question\r\n"])
def test_a_batch_needs_no_header_and_keeps_its_commas(read, name, header):
    texts = ["How many ants, roughly, in 1,000 nests?", "How many bees?"]
    assert read(header + "\r\n\r\n".join(texts), name, keyed=False) == texts


def test_a_heading_drops_no_question_and_skipped_lines_are_counted(fermi, tmp_path):
    file = tmp_path / "q.txt"
    file.write_text(
        "# Quiz\nHow many owls?\n\n## Questions\n1. How many bats?\n---\n- Ants in Hull"
    )
    status, _, err = fermi("batch", file, "--method", "constant", "--out", tmp_path / "a.jsonl")
    answers = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert [a["question"] for a in answers] == ["How many owls?", "How many bats?", "Ants in Hull"]
    assert status == 0
    assert f"Skipped 3 lines of {file}, as headings: line 1, line 4, line 6." in err


def test_a_tables_titles_and_totals_are_counted(fermi, tmp_path):
    file = tmp_path / "q.csv"
    file.write_text(f"Monday's quiz\n{CLEAN}Total,12004.5\n", "utf-8")
    err = fermi("eval", file, "--method", "constant", "--out", tmp_path / "run")[2]
    assert f"Skipped 1 line of {file}, as titles above the header: line 1." in err
    assert f"Skipped 1 line of {file}, as totals: line 5." in err


@pytest.mark.parametrize(("name", "gap"), [("q.csv", ","), ("q.csv", ";"), ("q.txt", "\t")])
@pytest.mark.parametrize("title", ["", "My questions\n"])
def test_a_table_with_an_unknown_header_is_refused(read, name, gap, title):
    table = "id,prompt\n1,How many owls?\n2,How many bats?\n".replace(",", gap)
    with pytest.raises(InputError, match="several columns"):
        read(title + table, name, keyed=False)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_every_sheet_of_questions_in_a_workbook_is_read(read):
    first = [["Quiz"], [], [None, "Question", "Answer"], [None, CAT, 4.5], [None, "Bats?", 1.125]]
    second = [["answer", "question"], ["12,000", "How many ants?"]]
    content = workbook(notes=[["For Monday"]], first=first, second=second)
    assert read(content, "q.xlsx") == [EXPECTED[0], ("Bats?", 1.125), EXPECTED[1]]
    assert read(workbook(list=[[None, CAT]]), "q.xlsx", keyed=False) == [CAT]
    with pytest.raises(InputError, match="sheet first, row 6: The answer is missing"):
        read(workbook(first=[*first, [None, "Owls?"]]), "q.xlsx")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "q.jsonl", "holds no questions"),
        (b"PK\x03\x04abc", "q.xlsx", "is damaged"),
        ("<!DOCTYPE html>\n<p>How many owls?</p>", "q.txt", "is HTML or XML"),
        ("<p>How many owls?</p>".encode("utf-16"), "q.html", "is HTML or XML"),
        ("{\\rtf1\\ansi How many owls?}", "q.txt", "is rich text"),
        (b"%PDF-1.7\n\xff\x00", "q.pdf", "is a PDF"),
        (b"PK\x03\x04\x00word/document.xml", "q.docx", "is a word processor's"),
        (bytes(range(256)), "q.csv", "not a text file"),
        ("How many?,5\n", "q.csv", "none has the header 'question'"),
        ("question,key\nHow many?,5\n", "q.csv", "line 1: the header has no answer column"),
        ("question,answer,Answer\nHow many?,5,6\n", "q.csv", "more than one answer"),
        (
            "question,answer\n\nHow many?,lots\n,4\n",
            "q.csv",
            "line 3: There is no q.* line 4: The q",
        ),
        ("question,answer\nHow many?,1,500\n", "q.csv", "line 2: It has more cells"),
        ("question;answer\nHow many?;1,500\n", "q.csv", "line 2: The answer 1,500 is ambiguous"),
        ("question,answer,unit\nHow many?,5,milion\n", "q.csv", "Did you mean 'million'"),
        ("question,answer,unit\nHow many?,5 million,millions\n", "q.csv", "must be a bare number"),
        ("question,answer\nHow many?,#DIV/0!\n", "q.csv", "line 2: .* spreadsheet's error"),
        ("question,answer\nHow many?,2024-01-02\n", "q.csv", "line 2: .* is a date"),
        ('question,answer\n"How many?,5\nHow few?,6\n', "q.csv", "line 2: a quotation mark"),
        ('{"question": "How many?", "answer": 1}\n{"question', "q.jsonl", "line 2: this is not"),
        ('[\n{"question": "How many?", "answer": null}]', "q.json", "line 2: The answer is miss"),
        ('[{"question": "How many?", "answer": 1},', "q.json", "cut short"),
        pytest.param("[" * 100_000 + "]", "q.json", "nested too deeply", id="deep"),
        pytest.param(f"question,answer\n{'x' * 2001},1", "q.csv", "limit is 2,000", id="long"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


@pytest.mark.parametrize(
    ("text", "si", "unit"),
    [
        ("1516e+5 km", 1.516e11, "km"),
        ("2.257000E+01 hour", 81252, "hour"),
        ("$2000", 2000, "USD"),
        ("$2000 hour**-1", 2000 / 3600, "USD/hour"),
        ("2 miles ** 2", 2 * 1609.344**2, "mile**2"),
        ("5 m** 3", 5, "m**3"),
        ("4 person * kilometre **-2", 4e-6, "1/km**2"),
        ("3 km ** 2 * person ** -1", 3e6, "km**2"),
        ("2 kB", 16000, "kB"),
        ("20e-3 M", 20, "mol/L"),
        ("2.7M", 2.7e6, ""),
        ("12.7 %", 0.127, "percent"),
        ("36,066", 36066, ""),
        ("25 scanners", 25, ""),
    ],
)
def test_keys(text, si, unit):
    assert (read_key(text).si, read_key(text).unit) == (pytest.approx(si), unit)


def test_rows_know_their_lines():
    text = decode(b'a;b\r\n\r\n"two\r\nlines";1,5\r\nx;y', "t.csv")
    assert [(row.line, row.cells) for row in read_rows(text, "t.csv")] == [
        (1, ["a", "b"]),
        (3, ["two\nlines", "1,5"]),
        (5, ["x", "y"]),
    ]


def test_every_shared_key_reads(shared_data):
    files = [*shared_data.glob("*_dev.jsonl"), *shared_data.glob("fermi/*.json")]
    files += [shared_data / "fermi_test.jsonl", shared_data / "japanese.jsonl"]
    for file in files:
        text = file.read_text("utf-8")
        count = len(text.splitlines() if file.suffix == ".jsonl" else json.loads(text))
        assert len(read_questions(file, keyed=True)) == count
