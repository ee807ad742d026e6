"""Reads settings. A flag beats a `GISTLINE_*` variable, which beats the TOML file."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import FieldInfo, fields
from platformdirs import user_data_path

from schemas.addresses import host_and_port, is_loopback
from schemas.errors import BadInputError, SettingsError
from schemas.settings import Settings
from schemas.settings.intake import IntakeSettings

CONFIG_VARIABLE = "GISTLINE_CONFIG"
_SHORTEST_TOKEN = 16
# Kubernetes gives every pod variables of these forms for each service, and ours may well be called gistline.
# Its NAME_PORT holds a URL, which tells it from a misspelt setting.
_NOT_SETTINGS = re.compile(rf"({CONFIG_VARIABLE}|\w+_(SERVICE_HOST|SERVICE_PORT\w*|PORT_\d+_\w+))=|\w+_PORT=\w+://")


def setting_fields() -> dict[str, FieldInfo]:
    """Every setting by its dotted name, such as `kafka.brokers`."""
    found: dict[str, FieldInfo] = {}
    for field in fields(Settings):
        if isinstance(field.default, msgspec.Struct):
            found |= {f"{field.name}.{inner.name}": inner for inner in fields(field.default)}
        else:
            found[field.name] = field
    return found


def variable_name(setting: str) -> str:
    return "GISTLINE_" + setting.replace(".", "_").upper()


def load_settings(
    config: Path | None = None, flags: Mapping[str, object] | None = None, environ: Mapping[str, str] = os.environ
) -> Settings:
    """Merge the three sources. `flags` is keyed by dotted name; a flag that is None was not given."""
    known = setting_fields()
    variables = {variable_name(name): name for name in known}
    given: dict[str, object] = {}
    if path := config or environ.get(CONFIG_VARIABLE):
        given |= {_checked(name, known, f"in {path}"): value for name, value in _read_file(Path(path))}
    for name in environ:
        if name in variables or (name.startswith("GISTLINE_") and not _NOT_SETTINGS.match(f"{name}={environ[name]}")):
            given[variables[_checked(name, variables, "in the environment")]] = environ[name]
    given |= {_checked(name, known, "in --set"): value for name, value in (flags or {}).items() if value is not None}

    tree: dict[str, Any] = {}
    for name, value in given.items():
        section, _, key = name.rpartition(".")
        try:
            if section == "profile" and isinstance(value, str) and value != known[name].default:
                value = _as_in_a_directory(key, value)
            converted = msgspec.convert(value, known[name].type, strict=False)
        except BadInputError as error:
            raise SettingsError(f"Setting {name} is wrong: {value!r} {error}.") from None
        except msgspec.ValidationError as error:
            raise SettingsError(f"Setting {name} is wrong: {error}.") from None
        (tree.setdefault(section, {}) if section else tree)[key] = converted
    try:
        return msgspec.convert(tree, Settings)
    except ValueError as error:
        raise SettingsError(f"The settings are wrong: {error}.") from None


def thread_count(settings: Settings) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings.threads or allowed or 1


def state_folder(settings: Settings) -> Path:
    return Path(settings.state_dir).expanduser() if settings.state_dir else user_data_path("gistline")


def ledger_url(settings: Settings) -> str:
    return settings.ledger.url or f"sqlite:///{state_folder(settings) / 'ledger.db'}"


def run_ledger_url(settings: Settings) -> str:
    """The ledger in which `gistline run` remembers what it sent to a real destination."""
    return f"sqlite:///{state_folder(settings) / 'run.db'}"


def existing_ledgers(settings: Settings) -> list[str]:
    """The URLs of the service's ledger and that of `gistline run`, less any that opening would create."""
    from streams.ledger.database import is_missing

    return [url for url in (ledger_url(settings), run_ledger_url(settings)) if not is_missing(url)]


def tokens_for(address: str, settings: IntakeSettings) -> list[str]:
    """The tokens that guard a listener. Off loopback there must be one."""
    tokens = settings.tokens.replace(",", " ").split()
    if any(len(token) < _SHORTEST_TOKEN for token in tokens):
        raise SettingsError(f"Each of intake.tokens needs {_SHORTEST_TOKEN} characters or more: openssl rand -hex 24")
    if not is_loopback(host_and_port(address)[0]) and not tokens:
        raise SettingsError(f"{address} is open to other machines, so set intake.tokens: openssl rand -hex 24")
    return tokens


def _read_file(path: Path) -> Iterator[tuple[str, object]]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read settings from {path}: {error.strerror}.") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}.") from None
    for name, value in tables.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value


def _as_in_a_directory(column: str, text: str) -> object:
    """`[profile]` fills a directory's empty cells, so it takes the same spellings and refuses the same slips."""
    from gistline.tabular import cells  # phonenumbers is slow to import, and the mail commands must be quick.

    return cells.PROFILE_READERS[column](cells.text_of(text))


def _checked(name: str, known: Iterable[str], where: str) -> str:
    if name not in known:
        misplaced = [each for each in known if each.rpartition(".")[2] == name.rpartition(".")[2]]
        hint = "".join(f" Did you mean {near}?" for near in misplaced[:1] or get_close_matches(name, list(known), n=1))
        raise SettingsError(f"Unknown setting {name} {where}.{hint}")
    return name
