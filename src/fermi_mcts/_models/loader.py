"""From the user's options to a model. Heavy imports wait until their model is chosen."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from fermi_mcts._errors import InputError
from fermi_mcts._models.config import Endpoint, ServerOptions, named_url, read_config, server_at
from fermi_mcts._models.protocol import Model

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
SHIPPED_ADAPTER = Path(__file__).with_name("sheets.safetensors")

_EMBEDDED_ONLY = ("precision", "device", "adapter_file")


class ModelOptions(ServerOptions):
    """Which model to use, and how. Each field is also a flag."""

    model: str | None = Field(
        None,
        min_length=1,
        description=f"A Hugging Face name, a folder or a server's model. Default: {DEFAULT_MODEL}.",
    )
    precision: Literal["int4", "int5", "int8", "bf16", "fp32"] | None = Field(
        None,
        description="Weight precision. Default: int5 (int8 for a small model), bf16 on a GPU.",
    )
    device: Literal["cpu", "cuda", "mps"] | None = Field(
        None, description="Where the model runs. Default: cpu. A GPU needs the torch extra."
    )
    pool: int = Field(
        4096, ge=256, le=32768, description="The size of a question's KV cache, in tokens."
    )
    adapter_file: Path | None = Field(None, description="An adapter from `fermi train-adapter`.")
    cache: Path | None = Field(
        None, description="Store the model's replies in this SQLite file, and reuse them."
    )

    @property
    def unnamed_model(self) -> str:
        if self.adapter_file:
            from fermi_mcts._models.engine.adapter import load_adapter

            return load_adapter(self.adapter_file).model
        return DEFAULT_MODEL


Opener = Callable[[ModelOptions], Model]


def model_name(options: ModelOptions) -> str:
    """The name of the model that `open_model` would give, without loading it."""
    chosen = _choose(options)
    return chosen.model if isinstance(chosen, Endpoint) else chosen


def open_model(options: ModelOptions) -> Model:
    from fermi_mcts._models.cache import CachedModel

    chosen = _choose(options)
    model = _open_remote(chosen) if isinstance(chosen, Endpoint) else _open_here(chosen, options)
    return CachedModel(model, options.cache) if options.cache else model


def open_once(options: ModelOptions) -> Model:
    """Keep the last model loaded, while the config file and the environment still choose it."""
    return _last_opened(options, _choose(options))


@lru_cache(maxsize=1)
def _last_opened(options: ModelOptions, chosen: Endpoint | str) -> Model:
    return open_model(options)


def _choose(options: ModelOptions) -> Endpoint | str:
    """A server's model if the user has named both, and otherwise the name of one to run here."""
    config = read_config()
    name = options.model or config.model
    embedded_only = [each for each in _EMBEDDED_ONLY if getattr(options, each)]
    if options.base_url is not None:
        if embedded_only:
            raise InputError(f"The setting {embedded_only[0]} is not for a server's model.")
        if name is None:
            raise InputError("--base-url needs --model, the name that the server knows it by.")
        return server_at(options.base_url, name, options, config)
    url = named_url(options.model, config)
    if url is None or name is None:
        return name or options.unnamed_model
    if embedded_only:
        return options.model or options.unnamed_model
    return server_at(url, name, options, config)


def _open_remote(server: Endpoint) -> Model:
    from fermi_mcts._models.server import ServerModel

    return ServerModel(server)


def _open_here(name: str, options: ModelOptions) -> Model:
    from fermi_mcts._models.engine import open_embedded

    adapter = options.adapter_file or (SHIPPED_ADAPTER if name == DEFAULT_MODEL else None)
    return open_embedded(
        name, options.precision, options.device, options.pool, adapter, not options.adapter_file
    )
