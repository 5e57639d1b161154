"""Small PDF and Word files, for the real converters to read."""

import zipfile
from pathlib import Path

FONT = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
SCAN = "q 500 0 0 700 50 50 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00ff00ff> EI Q"


def text_at(x, y, text):
    return f"BT /F 11 Tf {x} {y} Td ({text}) Tj ET\n"


def printed(lines, spacing=14):
    """The drawing commands for a page of text."""
    return "".join(text_at(50, 750 - spacing * n, line) for n, line in enumerate(lines))


def save_pdf(name, *pages):
    """Each page is given as its drawing commands."""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for drawn in pages:
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{contents}/Resources{FONT}>>"
        )
        objects.append(f"<</Length {len(drawn)}>>\nstream\n{drawn}\nendstream")
    numbered = "".join(f"{n} 0 obj\n{part}\nendobj\n" for n, part in enumerate(objects, 1))
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(f"%PDF-1.4\n{numbered}trailer\n<</Root 1 0 R>>\n%%EOF".encode())


def word_paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def word_table(rows):
    cells = ("".join(f"<w:tc>{word_paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def save_word(name, body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    Path(name).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(name, "w") as word:
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        word.writestr("word/document.xml", document)
