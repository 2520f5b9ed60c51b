"""PDF, Word and HTML files as Markdown, which is then read like any note."""

import io
import logging
import re
from collections.abc import Iterator
from itertools import groupby

from fermi_mcts._errors import InputError
from fermi_mcts._tables import opening

MOST_PAGES = 5000

_GAP = re.compile(r" {2,}|\t+")
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def from_html(html: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    for raised in page("sup"):  # Or footnote 2 would become a digit of the number before it.
        raised.replace_with(raised.get_text().translate(_RAISED))
    for unseen in page.select("head, nav, template, del, s, [hidden]"):
        unseen.decompose()
    converter = MarkdownConverter(
        heading_style="atx",
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
        strip=["a", "img"],
    )
    return str(converter.convert_soup(page))


def from_docx(content: bytes, name: str) -> str:
    import mammoth

    with opening(content, name):
        no_images = mammoth.images.img_element(lambda _: {})
        return from_html(
            mammoth.convert_to_html(io.BytesIO(content), convert_image=no_images).value
        )


def from_pdf(content: bytes, name: str) -> Iterator[tuple[str, float]]:
    """Each page's text, and its share of the file."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with opening(content, name):
        reader = pypdf.PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            raise InputError(f"{name} is locked with a password.")
        if (count := len(reader.pages)) > MOST_PAGES:
            raise InputError(f"{name} has over {MOST_PAGES:,} pages. Split it.")
        for page in reader.pages:
            text = page.extract_text(extraction_mode="layout") if "/Contents" in page else ""
            yield "\n".join(_with_tables(text.splitlines())), 1 / count


def _with_tables(lines: list[str]) -> Iterator[str]:
    """Lines that wide gaps cut into equally many cells are the rows of a table."""
    cut = [_GAP.split(line.strip()) for line in lines if line.strip()]
    for width, run in groupby(cut, len):
        rows = list(run)
        is_table = width > 1 and len(rows) > 1
        yield from (f"| {' | '.join(row)} |" if is_table else " ".join(row) for row in rows)
