"""What decides a run's results, so that two kinds of result are never mixed."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, JsonValue, field_validator

from fermi_mcts._api.estimates import ready_settings
from fermi_mcts._api.methods import METHODS, settings_for
from fermi_mcts._api.migrations import BEFORE_THEY_WERE_SETTINGS
from fermi_mcts._errors import InputError
from fermi_mcts._models import Model, ModelOptions
from fermi_mcts._models.loader import model_name
from fermi_mcts._record import Record, Stored
from fermi_mcts._search.settings import Settings

FORMAT = 1
"""Of a run folder's three files. The log holds estimates, so a new run file raises this too."""
CONFIGURATION = "configuration.json"
SAMPLED_BYTES = 1 << 20
"""Of each end of a file. An index can run to gigabytes, and is known by less."""

_NAMING_OPTIONS = {"precision", "device", "adapter_file"}


@dataclass(frozen=True)
class Trial:
    """How every question of a run is asked."""

    method: str
    settings: Settings
    seed: int = 0

    @classmethod
    def of(cls, method: str, changes: Mapping[str, object], seed: int = 0) -> Trial:
        """Whatever would be wrong for every question is refused here, not scored as failures."""
        return cls(method, ready_settings(method, changes), seed)

    def stated(self) -> dict[str, JsonValue]:
        """The method's own settings, as a run folder keeps them."""
        return portable(self.settings, set(METHODS[self.method].takes))

    def forecast(self, questions: int) -> tuple[int, int]:
        """Roughly the requests and tokens that so many questions will take."""
        requests, tokens = METHODS[self.method].forecast(self.settings)
        return questions * requests, questions * min(tokens, self.settings.max_tokens or tokens)


class ModelIdentity(Record):
    name: str
    fingerprint: str
    adapter: str | None = None

    @classmethod
    def of(cls, model: Model, trial: Trial) -> ModelIdentity:
        adapter = model.adapter if trial.settings.adapter else None
        return cls(name=model.name, fingerprint=model.fingerprint, adapter=adapter)


class Configuration(Stored):
    format: int = FORMAT
    id: str
    """Given once, and repeated in every line of the log."""
    method: str
    seed: int
    settings: dict[str, JsonValue]
    model: ModelIdentity
    model_options: dict[str, JsonValue]
    """How the model was named. While that stays the same, a finished run need not load it."""
    questions: str = ""
    """The file's or set's name, for reports."""

    @field_validator("settings")
    @classmethod
    def _are_sound(cls, settings: dict[str, JsonValue]) -> dict[str, JsonValue]:
        Settings.model_validate({k: v for k, v in settings.items() if k in Settings.model_fields})
        return settings

    @classmethod
    def of(
        cls, trial: Trial, model: ModelIdentity, options: ModelOptions, questions: str
    ) -> Configuration:
        settings = trial.stated()
        content = json.dumps([trial.method, trial.seed, settings, model.model_dump()])
        return cls(
            id=hashlib.sha256(content.encode()).hexdigest()[:12],
            method=trial.method,
            seed=trial.seed,
            settings=settings,
            model=model,
            model_options=naming(options),
            questions=questions,
        )

    def defaults(self) -> dict[str, JsonValue]:
        """The method's own settings, at this run's effort."""
        if self.method not in METHODS:
            return portable(Settings.checked()) | self.settings
        effort = self.settings.get("effort") if METHODS[self.method].efforts else None
        return portable(settings_for(self.method, {"effort": effort}))

    def all_settings(self) -> dict[str, JsonValue]:
        """Every setting of the run. One that it does not state has the value then built in."""
        return self.defaults() | BEFORE_THEY_WERE_SETTINGS | self.settings

    def continued(self, trial: Trial) -> Trial:
        """The trial as this run began it, though a default may have changed since."""
        unstated = METHODS[trial.method].takes - {*self.settings, *trial.settings.model_fields_set}
        kept = {k: v for k, v in BEFORE_THEY_WERE_SETTINGS.items() if k in unstated}
        return replace(trial, settings=trial.settings.model_copy(update=kept))

    def as_begun(self, options: ModelOptions, *, resuming: bool) -> ModelOptions:
        """With this run's model and precision, where it ran here and no other is named."""
        embedded = re.fullmatch(r"embedded \w+ (int[458]|bf16|fp32)", self.model.fingerprint)
        if not embedded or options.base_url:
            return options
        kept = {"model": options.model or self.model.name}
        if resuming and not (options.precision or options.device):
            kept["precision"] = embedded[1]
        return options.model_copy(update=kept)

    def departures(self, trial: Trial) -> list[str]:
        if trial.method != self.method:
            return _changes({"method": self.method}, {"method": trial.method})
        then = {"seed": self.seed, **self.all_settings()}
        return _changes(then, {"seed": trial.seed, **trial.stated()})

    def model_departures(self, model: ModelIdentity) -> list[str]:
        compared = None if METHODS[self.method].needs_model else {"name"}
        changes = _changes(self.model.model_dump(), model.model_dump(include=compared))
        return [f"the model's {change}" for change in changes]


def naming(options: ModelOptions) -> dict[str, JsonValue]:
    named = portable(options, _NAMING_OPTIONS) | {"model": model_name(options)}
    if options.base_url:  # An address can hold a password.
        named["server"] = hashlib.sha256(options.base_url.encode()).hexdigest()[:12]
    return {name: value for name, value in named.items() if value is not None}


def portable(options: BaseModel, names: set[str] | None = None) -> dict[str, JsonValue]:
    """As JSON, with each file or folder known by its content rather than its place."""
    fields = options.model_dump(mode="json", include=names)
    for name, value in options:
        if name in fields and isinstance(value, Path | list):
            fields[name] = _digest(value) if isinstance(value, Path) else [*map(_digest, value)]
    return fields


def _changes(then: Mapping[str, object], now: Mapping[str, object]) -> list[str]:
    return [f"{name} was {then[name]}, not {new}" for name, new in now.items() if then[name] != new]


def _digest(path: Path) -> str:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    digest = hashlib.sha256()
    for part in sorted(path.rglob("[!.]*")) if path.is_dir() else [path]:
        if part.is_file() and (size := part.stat().st_size):
            with part.open("rb") as file:
                digest.update(b"%d " % size + file.read(SAMPLED_BYTES))
                file.seek(max(size - SAMPLED_BYTES, 0))
                digest.update(file.read())
    return f"sha256:{digest.hexdigest()[:12]}"
