"""Files made in memory, and the tables that are loaded from them."""

import io
import zipfile

import openpyxl
import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from fermi_mcts._documents.index_builder import database_of


def load(files):
    """Of {name: text or bytes}, or of one CSV file's text."""
    files = files if isinstance(files, dict) else {"a.csv": files}
    return database_of({name: x.encode() if isinstance(x, str) else x for name, x in files.items()})


def cells(database, table=None):
    """A table by its columns' names. A cell that could not be read is its text in a list."""
    [table] = [table] if table else database.tables
    with database.connect() as connection:
        return {
            column.name: [
                value if unread is None else [unread]
                for value, unread in connection.execute(
                    f"SELECT {column.sql}, {column.unread_sql} FROM {table.sql}"
                )
            ]
            for column in table.columns
        }


def origins(database):
    [table] = database.tables
    with database.connect() as connection:
        return connection.execute(f"SELECT place, line FROM {table.sql}").fetchall()


def xlsx(sheets, formats=None, merged=()):
    """Of {tab: rows}, or of one tab's rows. `formats` are by column, for the last tab."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for letter, code in (formats or {}).items():
        for cell in sheet[letter]:
            cell.number_format = code
    for span in merged:
        sheet.merge_cells(span)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def html(*rows):
    """A cell that starts with "rowspan" or "colspan" has its attributes before a ">"."""
    tags = [[f"<td {x}" if "span=" in x[:8] else f"<td>{x}" for x in row] for row in rows]
    return f"<table>{''.join('<tr>' + '</td>'.join(row) + '</td></tr>' for row in tags)}</table>"


def docx(body, styles=""):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        document = f"<w:document {space}><w:body>{body}</w:body></w:document>"
        archive.writestr("word/document.xml", document)
        archive.writestr("word/styles.xml", f"<w:styles {space}>{styles}</w:styles>")
    return saved.getvalue()


def word_table(*rows):
    cell = "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>".format
    return (
        f"<w:tbl>{''.join('<w:tr>' + ''.join(map(cell, row)) + '</w:tr>' for row in rows)}</w:tbl>"
    )


def typeset(rows):
    """The operators that draw rows of cells on a page of a PDF."""
    return "\n".join(
        f"BT /F 12 Tf {50 + 150 * x} {700 - 20 * y} Td ({cell}) Tj ET"
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell
    )


def pdf(*pages, finish=lambda writer: None):
    """Each page is rows of cells, or its operators."""
    writer = pypdf.PdfWriter()
    for drawn in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = fonts()
        page.replace_contents(stream(drawn if isinstance(drawn, str) else typeset(drawn)))
    finish(writer)
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def fonts():
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    return named(Font=named(F=named(**{key[1:]: NameObject(x) for key, x in font.items()})))


def named(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def stream(operators, **entries):
    content = DecodedStreamObject()
    content.set_data(operators.encode())
    content.update(named(**entries))
    return content
