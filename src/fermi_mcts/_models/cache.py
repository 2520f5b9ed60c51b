"""A model's replies kept in SQLite, so that a repeated request is free."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple
from pathlib import Path

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._files import check_format
from fermi_mcts._models.protocol import Cost, Model, Reply, Request, foresee, traits_of

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"FRMI")
LOCK_SECONDS = 60

_OPTIONAL = ("grammar", "chat", "independent", "structured", "capped", "probe")


class CachedModel:
    """A replayed reply carries its original cost, so a replayed run keeps its budget and usage."""

    def __init__(self, model: Model, path: Path) -> None:
        self._model = model
        self.traits = traits_of(model)
        self._store = _Store(path.expanduser().absolute())

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def fingerprint(self) -> str:
        return self._model.fingerprint

    @property
    def adapter(self) -> str | None:
        return self._model.adapter

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        keys = [self._key(request) for request in requests]
        replies = self._store.read(keys)
        new = {key: each for key, each in zip(keys, requests, strict=True) if key not in replies}
        if new:
            fresh = dict(zip(new, self._model.generate(list(new.values())), strict=True))
            replies |= self._store.add(fresh)
        return [replies[key] for key in keys]

    def foresee(self, requests: Sequence[Request]) -> None:
        foresee(self._model, requests)

    def most_tokens(self, request: Request) -> int:
        key = self._key(request)
        stored = self._store.read([key]).get(key, Reply(()))
        return max(self._model.most_tokens(request), stored.cost.tokens)

    def reset(self) -> None:
        self._model.reset()

    def _key(self, request: Request) -> str:
        adapter = self.adapter if request.adapted else None
        asked = asdict(request) | {"temperature": float(request.temperature)}
        asked["probe"] = request.probe and request.probe.fingerprint
        # Left out where unused, so that the keys of caches from before these fields still hit.
        asked = {name: value for name, value in asked.items() if value or name not in _OPTIONAL}
        text = json.dumps([self.fingerprint, adapter, asked], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


class _Store:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._transaction("IMMEDIATE" if self._is_new() else "DEFERRED") as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.execute("CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
                database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            [application] = database.execute("PRAGMA application_id").fetchone()
            [version] = database.execute("PRAGMA user_version").fetchone()
        if application != APPLICATION_ID:
            raise InputError(f"{path} is another program's database, not a cache of model outputs.")
        check_format(version, FORMAT, f"The cache {path}")

    def read(self, keys: Iterable[str]) -> dict[str, Reply]:
        with self._transaction("DEFERRED") as database:
            return _stored(database, keys)

    def add(self, replies: Mapping[str, Reply]) -> dict[str, Reply]:
        """The replies to go on from: where another process stored one first, that one."""
        with self._transaction("IMMEDIATE") as database:
            theirs = _stored(database, replies)
            rows = [
                (key, json.dumps(asdict(reply)))
                for key, reply in replies.items()
                if key not in theirs and not reply.failed
            ]
            database.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", rows)
        return {**replies, **theirs}

    def _is_new(self) -> bool:
        return not self._path.is_file() or not self._path.stat().st_size

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        """On a connection of its own, so that any thread or forked process may call."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, LOCK_SECONDS)) as database, database:
                database.execute(f"BEGIN {mode}")
                yield database
        except (OSError, sqlite3.OperationalError) as error:
            raise ModelError(f"Could not use the cache {self._path}: {error}.") from error
        except (sqlite3.DatabaseError, ValueError, KeyError, TypeError) as error:
            raise ModelError(
                f"{self._path} is damaged, or is not a cache of model outputs. "
                "Delete it, or name another file."
            ) from error


def _stored(database: sqlite3.Connection, keys: Iterable[str]) -> dict[str, Reply]:
    found = {
        key: _decoded(text)
        for key in keys
        for (text,) in database.execute("SELECT reply FROM replies WHERE key = ?", [key])
    }
    return {key: reply for key, reply in found.items() if not reply.failed}


def _decoded(text: str) -> Reply:
    fields = json.loads(text)
    verdict = None if fields.get("verdict") is None else float(fields["verdict"])
    reply = Reply(tuple(fields["texts"]), Cost(**fields["cost"]), tuple(fields["notes"]), verdict)
    if {*map(type, reply.texts + reply.notes)} - {str} or {*map(type, astuple(reply.cost))} - {int}:
        raise TypeError("a text or a count has another type")
    return reply
