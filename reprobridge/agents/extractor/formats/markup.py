"""HTML, and Markdown by way of HTML."""

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from reprobridge.agents.extractor.formats.outline import Outline
from reprobridge.agents.extractor.paper import Cell, Paper


def read_markdown(text: str) -> Paper:
    outline = Outline()
    for tag in BeautifulSoup(MarkdownIt().enable("table").render(text), "html.parser").find_all(True):
        if tag.name == "h1":
            outline.title = tag.get_text()
        elif tag.name == "p":
            outline.paragraph(tag.get_text())
        elif tag.name == "table":
            outline.table(
                [[Cell(c.get_text()) for c in r.find_all(["td", "th"])] for r in tag.find_all("tr")]
            )
    return outline.paper()
