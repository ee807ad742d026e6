"""Writes the pages of the manual that are made from the code: `make docs`."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

import msgspec

from gistline.settings import setting_fields
from streams.runtime.topics import TOPICS

DOCS = Path(__file__).parents[1] / "docs"

_SETTINGS_HEAD = """\
# Settings

<!-- Written by `make docs` from schemas/settings. -->

A flag beats a variable, which beats the TOML file. A misspelt name or a wrong value stops the command with status 2.

| Source | Example |
|---|---|
| Flag | `--set kafka.partitions=24`. Common settings have flags of their own: see each command's `--help`. |
| Variable | `GISTLINE_KAFKA_PARTITIONS=24`: the name in capitals, with `_` for the dot. |
| File | `--config gistline.toml` or `GISTLINE_CONFIG=gistline.toml`, in UTF-8. |

Other users of a machine can see flags, so keep passwords in variables or in the file.

```toml
retention_days = 3

[kafka]
brokers = "127.0.0.1:9092"

[delivery]
smsc = "smpp://user:password@127.0.0.1:2775"
```
"""


def _settings_page() -> Iterator[str]:
    yield _SETTINGS_HEAD
    for section, fields in itertools.groupby(setting_fields().items(), lambda item: item[0].rpartition(".")[0]):
        yield f"## {f'[{section}]' if section else 'Top level'}\n\n| Name | Default | Meaning |\n|---|---|---|"
        for _, field in fields:
            kind, meta = get_args(field.type)[0], get_args(field.type)[-1]
            choices = (
                ", ".join(f"`{choice}`" for choice in get_args(kind) if choice) if get_origin(kind) is Literal else ""
            )
            meaning = meta.description + (f" One of {choices}." if choices else "")
            default = "" if field.default == "" else f"`{msgspec.json.encode(field.default).decode()}`"
            yield f"| `{field.name}` | {default} | {meaning} |"
        yield ""


def _record_schemas() -> str:
    kinds = list(dict.fromkeys(kind for topic in TOPICS.values() for kind in topic.records))
    references, definitions = msgspec.json.schema_components(kinds)
    by_kind = dict(zip(kinds, references, strict=True))
    for topic in TOPICS.values():
        definitions[f"topic.{topic.name}"] = {"oneOf": [by_kind[kind] for kind in topic.records]}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "description": "Gistline's topic records. They are MessagePack: a base64 string here is raw bytes there.",
        "oneOf": references,
        "$defs": definitions,
    }
    return msgspec.json.format(msgspec.json.encode(schema), indent=1).decode() + "\n"


def pages() -> dict[Path, str]:
    return {DOCS / "settings.md": "\n".join(_settings_page()), DOCS / "records.schema.json": _record_schemas()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
