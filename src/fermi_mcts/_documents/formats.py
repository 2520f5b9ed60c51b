"""Markdown, HTML and Word files as headings, paragraphs and tables."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING
from xml.etree import ElementTree
from zipfile import ZipFile

from fermi_mcts._tables import RawRow
from fermi_mcts._workbooks import Continued

if TYPE_CHECKING:
    from bs4 import Tag
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

PARSED_LINES = 5000
"""A long text is parsed a stretch at a time, which ends at the first blank line after so many."""
RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")

_UNSEEN = (
    "head, script, style, nav, template, del, s, strike, [hidden], "
    "[style*='display:none'], [style*='display: none']"
)
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "em", "font", "i", "img", "ins"}
    | {"label", "mark", "nobr", "q", "small", "span", "strong", "sub", "time", "tt", "u", "wbr"}
)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    line: int
    """Its first, or 0 where a file has no lines to cite."""
    lines: list[str]


@dataclass(frozen=True)
class Rows:
    rows: list[RawRow]
    place: str = ""
    """What a citation adds to the file's name, if the table runs on over several pages."""


Block = Heading | Paragraph | Rows


def from_markdown(lines: Iterable[str]) -> Iterator[Block]:
    """The blocks of Markdown or of plain text, so an indented line is no code."""
    stretch: list[str] = []
    before = 0
    for line in lines:
        stretch.append(line)
        if len(stretch) > PARSED_LINES and not line.strip():
            yield from _parsed(stretch, before)
            stretch, before = [], before + len(stretch)
    yield from _parsed(stretch, before)


def _parsed(lines: list[str], before: int) -> Iterator[Block]:
    tokens = _markdown().parse("\n".join(lines))
    rows: list[RawRow] = []
    for opener, token in zip([None, *tokens], tokens, strict=False):
        line = before + 1 + (token.map[0] if token.map else 0)
        match token.type, opener and opener.tag:
            case "tr_open", _:
                rows.append(RawRow(line, []))
            case "table_close", _:
                yield Rows(rows)
                rows = []
            case "inline", "th" | "td":
                rows[-1].cells.append(_shown(token).strip())
            case "inline", "p":
                yield from _paragraph(line, _shown(token).split("\n"))
            case "inline", str(tag):
                *above, last = _shown(token).split("\n")
                # What a rule underlines may be the last of some notes, and no heading.
                if above or (re.search(r"\d", last) and opener and "#" not in opener.markup):
                    yield Paragraph(line, [*above, last])
                if not above:
                    yield Heading(int(tag[1]), last)
            case "fence", _:
                yield Paragraph(line + 1, token.content.split("\n"))
            case "html_block", _:
                for block in from_html(token.content):
                    yield Paragraph(line, block.lines) if isinstance(block, Paragraph) else block


def _paragraph(line: int, lines: list[str]) -> Iterator[Block]:
    """A paragraph's blocks. Lines with bars or tabs are a table, even without a rule."""

    def separator(numbered: tuple[int, str]) -> str:
        return "|" if numbered[1].startswith("|") else "\t" * ("\t" in numbered[1].strip())

    for between, run in groupby(enumerate(lines, line), separator):
        texts = dict(run)
        if between and len(texts) > 1:
            cut = {
                n: x.removeprefix("|").split(between) for n, x in texts.items() if x.strip("|-: ")
            }
            yield Rows([RawRow(n, [x.strip() for x in cells]) for n, cells in cut.items()])
        else:
            yield Paragraph(min(texts), list(texts.values()))


def _shown(inline: "Token") -> str:
    if re.search(r"\d\*\d", inline.content):  # The stars of 2*3*4 are no emphasis.
        return inline.content
    parts, struck = [], 0
    for token in inline.children or []:
        struck += token.nesting if token.tag == "s" else 0
        if token.type.endswith("break"):
            parts.append("\n")
        elif token.type == "html_inline":  # Or 85<br>120 would be one number.
            parts.append("; " * token.content.startswith(("<br", "<sup")))
        elif not struck:
            parts.append(token.content)
    return "".join(parts)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().enable(["table", "strikethrough"]).disable("code")


def from_html(html: str | bytes) -> Iterator[Block]:
    """The blocks of a page. Given bytes, it goes by the encoding that the page declares."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html or "", "html.parser")
    for raised in page("sup"):  # Or footnote 2 would become a digit of the number before it.
        raised.replace_with(raised.get_text().translate(RAISED))
    for unseen in page.select(_UNSEEN):
        unseen.decompose()
    for is_text, parts in groupby(_walk(page), lambda part: isinstance(part, str)):
        if not is_text:
            yield from (part for part in parts if part and not isinstance(part, str))
        elif lines := [" ".join(x.split()) for x in "".join(map(str, parts)).split("\0")]:
            yield Paragraph(0, lines)


def _walk(parent: "Tag") -> Iterator[Block | str | None]:
    """Running text, with a null for a line break; None between paragraphs; and other blocks."""
    from bs4.element import NavigableString, Tag

    for node in parent.children:
        if not isinstance(node, Tag):
            yield str(node) if type(node) is NavigableString else ""  # Not a comment.
        elif node.name == "br":
            yield "\0"
        elif node.name in _INLINE:
            yield from _walk(node)
        elif re.fullmatch("h[1-6]", node.name):
            yield Heading(int(node.name[1]), node.get_text())
        elif node.name == "table" and not node.table and len(node(["td", "th"], limit=2)) > 1:
            if node.caption:
                yield Paragraph(0, [node.caption.get_text()])
            yield Rows([RawRow(line, cells) for line, cells in enumerate(_squared(node), 1)])
        else:  # This takes in a table that only lays out the page.
            yield from (None, *_walk(node), None)


def _squared(table: "Tag") -> Iterator[list[str]]:
    """Its rows, with each cell under its column's name."""
    for line_end in table("br"):  # One space would join 85 and 120 into 85 120.
        line_end.replace_with("\N{NO-BREAK SPACE} ")
    for paragraph in table(["p", "div", "li"]):
        paragraph.append("\N{NO-BREAK SPACE} ")
    rows: list[list[Tag]] = []
    for part in table(["tr", "td", "th"]):  # Without end tags, each is inside the one before.
        if part.extract().name == "tr":
            rows.append([])
        elif rows:
            rows[-1].append(part)
    spanning: dict[int, tuple[str, int, int]] = {}
    for number, own in enumerate(rows):
        cells: list[str] = []
        spanning = {place: span for place, span in spanning.items() if span[2] > number}
        while own or len(cells) in spanning:
            if len(cells) in spanning:
                text, width, _ = spanning[len(cells)]
            else:
                cell = own.pop(0)
                text = re.sub(r"[ \t\r\n]+", " ", cell.get_text()).strip()
                width = _span(cell, "colspan")
                spanning[len(cells)] = Continued(text), width, number + _span(cell, "rowspan")
            cells += [text, *[""] * (width - 1)]
        yield cells


def _span(cell: "Tag", name: str) -> int:
    written = str(cell.get(name))
    return max(int(written[:4]), 1) if written.isdecimal() else 1


def from_docx(content: bytes) -> Iterator[Block]:
    import mammoth

    no_images = mammoth.images.img_element(lambda _: {})
    return from_html(mammoth.convert_to_html(_unhidden(content), convert_image=no_images).value)


def _unhidden(content: bytes) -> io.BytesIO:
    """The document without its hidden text, which Mammoth would show."""

    def is_hidden(element: ElementTree.Element) -> bool:
        marks = element.iterfind(f"{_WORD}rPr/{_WORD}vanish")
        return any(mark.get(f"{_WORD}val") not in ("0", "false", "off") for mark in marks)

    def styles_of(element: ElementTree.Element) -> set[str | None]:
        named = (x for x in element.iterfind("*/*") if x.tag.endswith(("}rStyle", "}pStyle")))
        return {each.get(f"{_WORD}val") for each in named}

    with ZipFile(io.BytesIO(content)) as old, ZipFile(saved := io.BytesIO(), "w") as new:
        parts = {x: old.read(x) for x in old.namelist() if x.endswith((".xml", ".rels"))}
        styles = ElementTree.fromstring(parts.get("word/styles.xml", b"<none/>"))
        hiding = {style.get(f"{_WORD}styleId") for style in styles if is_hidden(style)}
        for name, xml in parts.items():
            if hiding or b"vanish" in xml:
                root = ElementTree.fromstring(xml)
                for element in [*root.iter(f"{_WORD}r"), *root.iter(f"{_WORD}p")]:
                    if is_hidden(element) or styles_of(element) & hiding:
                        element.clear()
                xml = ElementTree.tostring(root)
            new.writestr(name, xml)
    return saved
