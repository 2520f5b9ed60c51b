"""Telling a share by its name. It lies between 0 and 1, and is shown as a percentage."""

import re

_SHARE = re.compile(
    r"^(?:the )?(?:share|fraction|proportion|probability)(?: of\b|$)|\bmarket share\b|割合$", re.I
)


def names_a_share(name: str) -> bool:
    return _SHARE.search(name) is not None
