"""Text to a syntax tree, by the grammar in `value.lark`.

A typed text is parsed whole, or refused. Running text is scanned for the longest part that parses.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, cast

import lark.lexer
from lark import Lark, Tree, UnexpectedToken

from fermi_mcts._errors import InputError
from fermi_mcts._units.errors import FormulaError
from fermi_mcts._units.lexer import MAX_WORDS, OF_AMOUNTS, OF_UNITS, Lexer, Patterns, Token
from fermi_mcts._units.lexicon import Place

MAX_DEPTH = 20
_NESTING = frozenset({"OPEN", "UNIT_OPEN", "PREFIX", "RAISE"})


def parse(text: str, start: str, place: Place, most_terms: int = 1) -> Tree[Token]:
    """The tree of a whole text, from the grammar's rule `start`."""
    lexer, parser = Lexer(text, 0, place, _patterns()), _begin(start)
    terms = 0
    try:
        while token := lexer.next(parser.choices()):
            parser.feed_token(token)
            terms += token.type in ("NUMBER", "NAME", "PI")
            if terms > most_terms:
                raise FormulaError(f"A {place} may have at most {most_terms:,} terms.")
            if token.type in _NESTING:
                _check_depth(parser.parser_state.value_stack)
        if lexer.position == len(text):
            return cast("Tree[Token]", parser.feed_eof())
    except UnexpectedToken:
        lexer.position = token.start if token else lexer.position
    raise lexer.refusal(parser.choices())


def scan(text: str, position: int, start: str) -> Iterator[Tree[Token]]:
    """The trees of an `amount` or a `unit` at a position in running text, the longest first."""
    only = OF_AMOUNTS if start == "amount" else OF_UNITS
    lexer = Lexer(text, position, "prose", _patterns(only))
    parser = _begin(start)
    with suppress(UnexpectedToken, InputError):
        while len(lexer.tokens) < 2 * MAX_WORDS and (token := lexer.next(parser.choices())):
            parser.feed_token(token)
    for count in range(len(lexer.tokens), 0, -1):
        if _can_end_prose(lexer.tokens[:count]):
            parser = _begin(start)
            with suppress(UnexpectedToken):
                for token in lexer.tokens[:count]:
                    parser.feed_token(token)
                yield parser.feed_eof()


def branches(tree: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in tree.children if not isinstance(child, Token)]


def leaves(tree: Tree[Token]) -> dict[str, Token]:
    """The tree's own tokens, by type."""
    return {child.type: child for child in tree.children if isinstance(child, Token)}


def tokens_of(tree: Tree[Token] | Token) -> list[Token]:
    if isinstance(tree, Token):
        return [tree]
    return [token for child in tree.children for token in tokens_of(child)]


def _can_end_prose(tokens: list[Token]) -> bool:
    """Whether an amount in running text can end here. A noun can only as what it is per."""
    last = tokens[-1]
    is_noun = last.type == "WORD" and last.meaning.kind == "thing"
    is_divisor = len(tokens) > 1 and tokens[-2].type in ("PER", "BASIS")
    return last.type != "ONE" and (not is_noun or is_divisor)


def _check_depth(stack: list[Any]) -> None:
    if sum(isinstance(each, Token) and each.type in _NESTING for each in stack) > MAX_DEPTH:
        raise FormulaError(f"A formula may be nested at most {MAX_DEPTH} deep.")


def _begin(start: str) -> Any:
    """Lark's interactive parser, which takes any token that has a `type`."""
    return _parser().parse_interactive(start=start)


class _Fed(lark.lexer.Lexer):
    """Tokens are fed to the parser one by one, so Lark need not build a lexer."""

    def __init__(self, conf: object) -> None: ...

    def lex(self, *state: Any) -> Any: ...


@cache
def _parser() -> Lark:
    """Its table is kept where Python keeps bytecode, if that can be written."""
    grammar = Path(__file__).with_name("value.lark")
    table = Path(cache_from_source(grammar)).with_suffix(".table")
    return Lark(
        grammar.read_text(encoding="utf-8"),
        parser="lalr",
        lexer=_Fed,
        start=["value", "unit", "amount"],
        cache=str(table),
    )


@cache
def _patterns(only: frozenset[str] | None = None) -> Patterns:
    terminals = (each for each in _parser().terminals if only is None or each.name in only)
    return {each.name: re.compile(each.pattern.to_regexp()) for each in terminals}


def pattern(terminal: str) -> re.Pattern[str]:
    return _patterns()[terminal]
