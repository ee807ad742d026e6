"""Reads the mailboxes in Asterisk's `voicemail.conf`, and none of their PINs.

[context]
1001 => PIN,Name,address|address,pager,options
"""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_NOT_CONTEXTS = ("general", "zonemessages")
_DEEPEST_INCLUDE = 10
_COMMENT = re.compile(r"(?<!\\);(--(?!-).*?(--;|\Z)|[^\n]*)", re.DOTALL)
_INCLUDE = re.compile(r'#(?:try)?include\s+["<]?([^">]+)', re.IGNORECASE)
_SECTION = re.compile(r"\[([^]]*)\](\([^)]*!)?")
_SETTING = re.compile(r"([^=#]+?)\s*=>?\s*(.*)")


class PbxMailbox(NamedTuple):
    number: str
    context: str
    name: str
    addresses: tuple[str, ...]
    """Where its voicemail is mailed, in lower case."""


def read_mailboxes(path: Path) -> list[PbxMailbox]:
    """Raises OSError. Templates, and the context that `aliasescontext` names, hold no mailboxes."""
    mailboxes, section, aliases = [], "", ""
    for line in _lines(path, path.parent, 0):
        if heading := _SECTION.match(line):
            section = "" if heading[2] else heading[1].lower()
        elif section and (setting := _SETTING.match(line)):
            if section == "general" and setting[1].lower() == "aliasescontext":
                aliases = setting[2].lower()
            elif section not in _NOT_CONTEXTS:
                _, name, mailed_to, *_ = f"{setting[2]},,".split(",")
                addresses = tuple(mailed_to.lower().replace("|", " ").split())
                mailboxes.append(PbxMailbox(setting[1], section, name.strip(), addresses))
    return [mailbox for mailbox in mailboxes if mailbox.context != aliases]


def _lines(path: Path, folder: Path, depth: int) -> Iterator[str]:
    """Without comments, and with the lines of included files in their place."""
    for line in map(str.strip, _COMMENT.sub("", path.read_text("utf-8-sig", errors="replace")).splitlines()):
        if not (include := _INCLUDE.match(line)):
            yield line.replace("\\;", ";")
        elif depth < _DEEPEST_INCLUDE:
            for name in sorted(glob.glob(include[1], root_dir=folder)):  # noqa: PTH207 (it may be absolute)
                yield from _lines(folder / name, folder, depth + 1)
