"""From the user's options to a model. Heavy imports wait until their model is chosen."""

import logging
import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from fermi_mcts._errors import InputError
from fermi_mcts._models.cache import CachedModel
from fermi_mcts._models.config import Endpoint, ServerOptions, named_url, read_config, server_at
from fermi_mcts._models.protocol import Model

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
FIRST_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
"""The default of release 0.1, and still that of the training commands."""
SHIPPED_ADAPTERS = {
    DEFAULT_MODEL: Path(__file__).with_name("sheets.safetensors"),
    FIRST_MODEL: Path(__file__).with_name("formulas.safetensors"),
}

_EMBEDDED_ONLY = ("precision", "device", "adapter_file")

log = logging.getLogger("fermi_mcts")


class ModelOptions(ServerOptions):
    """Which model to use, and how. Each field is also a flag."""

    model: str | None = Field(
        None,
        min_length=1,
        description=f"A Hugging Face name, a folder or a server's model. Default: {DEFAULT_MODEL}.",
    )
    precision: Literal["int4", "int5", "int8", "bf16", "fp32"] | None = Field(
        None, description="Default: int5 on a CPU (int8 for a small model), bf16 on a GPU."
    )
    device: Literal["cpu", "cuda", "mps"] | None = Field(
        None, description="Default: a GPU if there is one."
    )
    pool: int = Field(
        4096, ge=256, le=32768, description="Tokens whose keys and values are kept in memory."
    )
    adapter_file: Path | None = Field(None, description="An adapter from `fermi train-adapter`.")
    cache: Path | None = Field(
        None, description="An SQLite file of model outputs. A repeated request is free."
    )
    _own_model: str | None = None

    def defaulting_to(self, name: str | None) -> Self:
        """With the model that a stored file was made for, in case the user names none."""
        options = self.model_copy()
        options._own_model = self._own_model or name
        return options

    @property
    def unnamed_model(self) -> str:
        if self.adapter_file:
            from fermi_mcts._models.engine.adapter import trained_for

            return trained_for(self.adapter_file)
        return self._own_model or DEFAULT_MODEL


def model_name(options: ModelOptions) -> str:
    """The name of the model that `open_model` would give, without loading it."""
    chosen = _choose(options)
    return chosen.model if isinstance(chosen, Endpoint) else chosen


def open_model(options: ModelOptions) -> Model:
    chosen = _choose(options)
    model = _open_remote(chosen) if isinstance(chosen, Endpoint) else _open_here(chosen, options)
    return CachedModel(model, options.cache) if options.cache else model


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
    if embedded_only or _is_local(options.model or ""):
        return options.model or options.unnamed_model
    return server_at(url, name, options, config)


def _is_local(name: str) -> bool:
    """A mistyped folder must not send the question to a server."""
    return name.startswith(("/", ".", "~")) or os.path.isdir(name)


def _open_remote(server: Endpoint) -> Model:
    from fermi_mcts._models.server import ServerModel

    return ServerModel(server)


def _open_here(name: str, options: ModelOptions) -> Model:
    from fermi_mcts._models.engine import open_embedded
    from fermi_mcts._models.engine.hub import cached

    if name == DEFAULT_MODEL and not options.model and not cached(name) and cached(FIRST_MODEL):
        log.warning(
            "The default model is now %s, which is a larger download. To stay with the one "
            "that you have, press Ctrl-C and add --model %s.",
            name,
            FIRST_MODEL,
        )
    adapter = options.adapter_file or SHIPPED_ADAPTERS.get(name)
    return open_embedded(name, options.precision, options.device, options.pool, adapter)
