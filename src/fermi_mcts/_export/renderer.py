"""The templates. All escape their values: as Markdown if the name says so, or else as HTML."""

import html
import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

# Besides markup: `$` starts mathematics, `://` and `www.` a link, and a leading sign a list.
_MARKDOWN = re.compile(r"[\\`*_\[\]|#~${}]|:(?=//)|(?<=www)\.|^[-+](?= )|(?<=^\d)[.)](?= )")


def fill(template: str, **values: object) -> str:
    return _environment(template.endswith(".md")).get_template(template).render(values)


@cache
def _environment(for_markdown: bool) -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("fermi_mcts._export"),
        autoescape=not for_markdown,
        finalize=_as_markdown if for_markdown else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _as_markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", html.escape(str(text), quote=False))
