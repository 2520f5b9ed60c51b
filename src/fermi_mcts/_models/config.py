"""The user's config file, and which server, if any, a call has named."""

import ipaddress
import json
import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, SecretStr

from fermi_mcts._errors import InputError
from fermi_mcts._files import check_format, read_at_most
from fermi_mcts._record import Options

FORMAT = 1
LARGEST_CONFIG = 1_000_000


class ServerOptions(Options):
    """What can be both a flag and a line of the config file."""

    base_url: str | None = Field(
        None, description="An OpenAI-compatible server, such as http://localhost:11434/v1."
    )
    concurrency: int = Field(8, ge=1, le=256, description="The most requests to a server at once.")
    timeout: float = Field(600, gt=0, le=86400, description="Seconds to wait for a server's reply.")
    context: int | None = Field(
        None, ge=256, description="A server's context size, in tokens. Default for Ollama: 4096."
    )


class Config(ServerOptions):
    model: str | None = Field(None, min_length=1)
    api_key: SecretStr | None = None


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    concurrency: int
    timeout: float
    context: int | None
    key: str = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


def config_path() -> Path:
    folder = platformdirs.user_config_path("fermi-mcts", appauthor=False)
    return Path(os.environ.get("FERMI_CONFIG") or folder / "config.toml").expanduser()


def read_config() -> Config:
    path = config_path()
    try:
        data = read_at_most(path, LARGEST_CONFIG)
        # JSON's rules for telling UTF-8 from UTF-16, with or without a mark, suit any text.
        values = tomllib.loads(data.decode(json.detect_encoding(data)))
        check_format(values.pop("format", FORMAT), FORMAT, f"The config file {path}")
        if not isinstance(values.get("api_key", ""), str):
            raise InputError("The api_key needs quotes around it.")
        if "api_key" in values and "base_url" not in values:
            raise InputError("The api_key needs the base_url of the server that it is for.")
        return Config.checked(**values)
    except FileNotFoundError:
        return Config.checked()
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        raise InputError(f"Could not read the config file {path}: {cause}.") from None


def named_url(model: str | None, config: Config) -> str | None:
    """The server that is meant where there is no --base-url.

    A server that is set for one model, or for another program, must not take the questions for
    a model that could run here: a Hugging Face name, or a folder, even a mistyped one.
    """
    if model is None:
        return config.base_url if config.model else None
    if model == config.model and config.base_url:
        return config.base_url
    if re.search(r"[/\\]|^[.~]", model) or os.path.isdir(model):
        return None
    return config.base_url or os.environ.get("OPENAI_BASE_URL") or None


def server_at(url: str, model: str, flags: ServerOptions, config: Config) -> Endpoint:
    """Flags outrank the file, whose key and limits are for its own server alone."""
    url = checked_url(url)
    if not config.base_url or checked_url(config.base_url) != url:
        config = Config.checked()
    chosen = config.model_copy(
        update=flags.model_dump(include=set(ServerOptions.model_fields), exclude_unset=True)
    )
    key = (config.api_key.get_secret_value() if config.api_key else _key_for(url)).strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("The API key holds a character that no key has. Copy it again.")
    return Endpoint(url, model, chosen.concurrency, chosen.timeout, chosen.context, key)


def _key_for(url: str) -> str:
    """The environment's key for this server. None crosses a network in clear text."""
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(url):
        return ""
    is_openai = f".{parts.hostname}".endswith(".api.openai.com")
    if named := os.environ.get("OPENAI_BASE_URL"):
        # It says which service OPENAI_API_KEY is for.
        has_their_key = f"{named.strip().lower()}/".startswith(f"{parts.scheme}://{parts.netloc}/")
    else:
        has_their_key = is_openai
    theirs = os.environ.get("OPENAI_API_KEY", "") if has_their_key else ""
    return theirs or ("" if is_openai else os.environ.get("FERMI_API_KEY", ""))


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def checked_url(url: str) -> str:
    """In one spelling. An error never quotes it, since a wrong one may hold a key."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or " " in url.strip() or not url.strip().isprintable():
        raise InputError("The base URL should look like http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("The base URL cannot hold a password or a query. Use FERMI_API_KEY.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"
