"""Prompts that walk an agent through a search."""

from typing import NamedTuple

from semchan.mcp.protocol import INVALID_PARAMS, Json, RpcError, member


class _Prompt(NamedTuple):
    description: str
    argument: str
    argument_description: str
    text: str


_PROMPTS = {
    "semantic_grep": _Prompt(
        "Answer a question about this codebase, with evidence.",
        "question",
        "What to find out, such as: where is input validated?",
        "Answer this question about the repository: {}\n\n"
        "1. Call semchan_search with the question as `query`, and as `terms` about ten words or "
        "identifiers that the code would use.\n"
        "2. Call semchan_references on the names that matter, to see who calls them.\n"
        "3. Read those definitions by name, in one semchan_read_file call with `places`. A preview "
        "is not evidence.\n"
        "4. Answer with path:line for each claim. Repeat any note on what was not searched, and "
        "do not take an empty result as proof that the code is absent.",
    ),
    "trace_symbol": _Prompt(
        "Find where a symbol is defined, and how it is used.",
        "symbol",
        "A function, class or constant, as it is spelled in the code.",
        "Trace this symbol through the repository: {}\n\n"
        "1. Call semchan_references with the symbol, and `depth` 2 for its callers' callers. If "
        "the name is not quite right, find it with semchan_search.\n"
        "2. Read the definition and the callers that matter by name, in one semchan_read_file "
        "call with `places`.\n"
        "3. Follow where their arguments come from in the same way. While an answer has more, "
        "repeat the call with its `offset`.\n"
        "4. Report the definition and the uses as path:line. The match is textual, so say where "
        "an alias or dynamic dispatch could hide more.",
    ),
}


def described() -> list[Json]:
    return [
        {
            "name": name,
            "description": prompt.description,
            "arguments": [
                {
                    "name": prompt.argument,
                    "description": prompt.argument_description,
                    "required": True,
                }
            ],
        }
        for name, prompt in _PROMPTS.items()
    ]


def named(name: str) -> _Prompt:
    if name not in _PROMPTS:
        raise RpcError(INVALID_PARAMS, f"unknown prompt {name}")
    return _PROMPTS[name]


def get(params: Json) -> Json:
    prompt = named(member(params, "name", str))
    value = member(member(params, "arguments", dict, {}), prompt.argument, str)
    content = {"type": "text", "text": prompt.text.format(value)}
    return {"description": prompt.description, "messages": [{"role": "user", "content": content}]}
