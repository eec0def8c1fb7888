"""What every tool is, and what it answers with."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from semchan.mcp.advice import for_agent
from semchan.mcp.protocol import Call, Json
from semchan.mcp.service import Service
from semchan.mcp.tools.arguments import Arguments
from semchan.notes import Note
from semchan.text.display import visible


class ToolCall(NamedTuple):
    service: Service
    call: Call
    compact: bool
    is_plain: bool = False
    """Whether places are written as `a.py:10-30`, and not as URIs."""

    def worded(self, notes: Iterable[Note], is_in_doubt: bool = False) -> list[str]:
        """Turn notes into text for an agent.

        What is always skipped is said once, and again only if an answer `is_in_doubt`.
        """
        kept = [
            n for n in notes if n.kind != "skipped" or self.service.is_news(n.kind) or is_in_doubt
        ]
        is_short = self.compact and not is_in_doubt
        return [
            n.fact if is_short and n.kind in ("skipped", "encoding") else str(for_agent(n))
            for n in kept
        ]


class Outcome(NamedTuple):
    text: str
    structure: Json
    links: Sequence[Json] = ()


class Tool(Arguments, ABC):
    """The base of each tool. An instance is one call."""

    tool_name: ClassVar[str]
    title: ClassVar[str]
    description: ClassVar[str]
    outputs: ClassVar[Json]
    read_only: ClassVar[bool] = True

    @abstractmethod
    def run(self, context: ToolCall) -> Outcome: ...


def record(required: dict[str, Any], **optional: Any) -> Json:
    """An object's schema. Each field has a schema, or just a type's name."""
    properties = {name: _schema(kind) for name, kind in (required | optional).items()}
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items: str | Json) -> Json:
    return {"type": "array", "items": _schema(items)}


def _schema(kind: str | Json) -> Json:
    return {"type": kind} if isinstance(kind, str) else kind


RANGE = {"path": "string", "start_line": "integer", "end_line": "integer"}
PAGED = {"more": "boolean", "notes": array("string")}
STATE = {"type": "string", "enum": ["ready", "indexing"]}


def paged(offset: int, shown: int, more: bool, notes: list[str]) -> tuple[list[str], Json]:
    """The end of an answer, as lines of text and as fields."""
    lines = [f"More: offset={offset + shown}"] if more else []
    lines += (f"Note: {visible(each)}" for each in notes)
    return lines, {"more": more, "notes": notes} | ({"next_offset": offset + shown} if more else {})


def unfinished_note(how_far: Exception) -> Note:
    fact = f"NOT SEARCHED YET: {how_far}. It goes on in the background"
    return Note("server", fact, "repeat this call.")
