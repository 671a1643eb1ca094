"""YAML and JSON as plain trees whose leaves are text, so that `no` stays a name and 0.1 stays a tenth."""

import json
from pathlib import Path
from typing import Any

import yaml

from exactirl import progress
from exactirl.errors import InputError, LimitError, quoted
from exactirl.formats.files import read_text

MAX_DEPTH = 32
MAX_ALIASED = 5_000_000
"""The number of values that a file's aliases may stand for in all. Every 64 characters count as one more."""

_NO_KEY, _MERGE = sentinel("_NO_KEY"), sentinel("_MERGE")
_NULLS = {"", "~", "null"}
_SPECIAL = {*_NULLS, "<<"}
_TAGS = {None, "!", *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "map", "seq"))}


def read_tree(path: Path) -> Any:
    """Read a .json file as JSON, and any other as YAML."""
    return (parse_json if path.suffix.lower() == ".json" else parse_yaml)(read_text(path))


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_table)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise LimitError(f"the nesting is deeper than the limit of {MAX_DEPTH}") from None


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise InputError(
                    f"the key {quoted(key)} is given twice, in the table that has {quoted(pairs[0][0])}"
                )
            seen.add(key)
    return table


def parse_yaml(text: str) -> Any:
    try:
        return _build(yaml.CBaseLoader(text))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        if mark and text.startswith("\t", mark.index):
            raise InputError(f"{place}not YAML: indent with spaces, not with a tab") from None
        raise InputError(f"{place}not YAML: {error.problem} {error.context or ''}".rstrip()) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError(f"line {line}: not YAML: {error.reason}") from None


def _build(parser: Any) -> Any:
    """Build the tree from events, which takes no recursion and lets the limits be checked on the way."""
    documents: list[Any] = []
    container: Any = documents
    key: Any = _NO_KEY
    stack: list[tuple[Any, Any, str | None, int]] = []
    anchors: dict[str, tuple[Any, int]] = {}
    count = aliased = due = 0
    for event in iter(parser.get_event, None):
        kind, count = type(event), count + 1
        if kind is yaml.ScalarEvent:
            value = event.value
            if value in _SPECIAL or event.tag or event.anchor or len(value) >= 64:
                _require_plain(event)
                if key is not _NO_KEY and not event.style and value in _NULLS:
                    value = None
                if event.anchor:
                    anchors[event.anchor] = value, 1 + len(event.value) // 64
                count += len(event.value) // 64
                if value == "<<" and key is _NO_KEY and type(container) is dict and not event.style:
                    if _MERGE in container:
                        raise InputError(f"{_line(event)}: the key '<<' is given twice")
                    key = _MERGE
                    continue
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            _require_plain(event)
            if count > due:
                due = count + 100_000
                progress.report(f"reading {_line(event)}")
            if len(stack) == MAX_DEPTH:
                raise LimitError(f"{_line(event)}: the nesting is deeper than the limit of {MAX_DEPTH}")
            stack.append((container, key, event.anchor, count))
            container, key = {} if kind is yaml.MappingStartEvent else [], _NO_KEY
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = (
                _merged(container, event) if type(container) is dict and _MERGE in container else container
            )
            container, key, anchor, start = stack.pop()
            if anchor:
                anchors[anchor] = value, count - start
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise InputError(
                    f"{_line(event)}: the alias {quoted(event.anchor)} has no finished anchor above it"
                )
            value, size = anchors[event.anchor]
            count, aliased = count + size, aliased + size
            if aliased > MAX_ALIASED:
                raise LimitError(
                    f"{_line(event)}: aliases stand for more than the limit of {MAX_ALIASED:,} values"
                )
        else:
            continue
        if key is not _NO_KEY:
            container[key], key = value, _NO_KEY
        elif type(container) is list:
            container.append(value)
        elif type(value) is not str:
            raise InputError(f"{_line(event)}: a key must be a name; put quotes round one such as '[0, 1]'")
        elif value in container:
            advice = '; put quotes round a range, as in "(0, 1)"' * (value.count(")") > value.count("("))
            raise InputError(f"{_line(event)}: the key {quoted(value)} is given twice{advice}")
        else:
            key = value
    documents = [document for document in documents if document != ""]
    if len(documents) != 1:
        raise InputError("the file holds several YAML documents" if documents else "the file is empty")
    return documents[0]


def _require_plain(event: Any) -> None:
    if event.tag not in _TAGS:
        raise InputError(f"{_line(event)}: the tag {quoted(event.tag)} is not read; write plain values")


def _merged(table: dict[Any, Any], event: Any) -> dict[str, Any]:
    """Apply YAML's merge key: the table's own entries win, and then the earlier sources."""
    sources, merged = table.pop(_MERGE), dict[str, Any]()
    for source in sources if type(sources) is list else [sources]:
        if type(source) is not dict:
            raise InputError(f"{_line(event)}: << must be followed by a table or a list of tables")
        merged |= {key: value for key, value in source.items() if key not in merged}
    return merged | table


def _line(event: Any) -> str:
    return f"line {event.start_mark.line + 1}"
