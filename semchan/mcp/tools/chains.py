"""A chain from an entry point, as the tools for references and audits give it."""

from typing import TYPE_CHECKING

from semchan.mcp.protocol import Json
from semchan.mcp.tools.base import array, record
from semchan.text.display import visible

if TYPE_CHECKING:
    from semchan.audit.places import Chain

_STEP = record({"path": "string", "line": "integer", "symbol": "string"})
CHAIN = record(dict.fromkeys(("method", "path", "certainty"), "string") | {"chain": array(_STEP)})


def chain_fields(chain: "Chain") -> Json:
    steps = [step._asdict() for step in chain.steps]
    route = {"method": chain.route.method, "path": chain.route.path}
    return route | {"certainty": chain.certainty, "chain": steps}


def chain_line(chain: "Chain") -> str:
    from semchan.audit.report import described_chain  # the handshake should not wait for it

    first = chain.steps[0]
    return visible(f"{described_chain(chain)}, from {first.path}:{first.line}")
