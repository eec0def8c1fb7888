"""Which model made an index. Free of numpy, so that `status` and `clean` stay quick."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from semchan.settings import Endpoint

BUILT_IN = "built-in"

_CODE_SEARCH = "Represent this query for searching relevant code: "
_PASSAGE_SEARCH = "Represent this sentence for searching relevant passages: "
# By pattern of the model's name: the prefixes for a query and a document that it was trained with.
_PREFIXES = (
    (r"coderankembed|nomic-embed-code", _CODE_SEARCH, ""),
    (r"nomic-embed-text", "search_query: ", "search_document: "),
    (r"\be5-(small|base|large)(?!.*instruct)", "query: ", "passage: "),
    (r"bge-\w+-en", _PASSAGE_SEARCH, ""),
    (r"embeddinggemma", "task: code retrieval | query: ", "title: none | text: "),
    (r"qwen3-embedding", "Instruct: Find the source code that answers the question\nQuery:", ""),
)
# An earlier release gave these models no prefix, and named their indexes accordingly.
_LATER_PREFIXES = (
    (r"snowflake-arctic-embed(2|.*v2)", "query: ", ""),
    (
        r"mxbai-embed-large|snowflake-arctic-embed|bge-(small|base|large)(?!-zh)",
        _PASSAGE_SEARCH,
        "",
    ),
    (
        r"jina-code-embeddings",
        "Find the most relevant code snippet given the following query:\n",
        "Candidate code snippet:\n",
    ),
    (
        r"\bvoyage-",
        "Represent the query for retrieving supporting documents: ",
        "Represent the document for retrieval: ",
    ),
)


class ModelIdentity(NamedTuple):
    name: str
    dimensions: int
    fingerprint: str
    """The table's checksum, or the endpoint's vector for a fixed text in base64."""
    cutoff: float
    """The distance beyond which this model's texts have little to do with each other."""
    relaxed_cutoff: float
    unrelated: float
    """The usual distance between texts that have nothing in common."""


def prefixes(
    endpoint: Endpoint, known: Sequence[tuple[str, str, str]] = _PREFIXES + _LATER_PREFIXES
) -> tuple[str, str]:
    name = endpoint.model.lower()
    query, document = next((p[1:] for p in known if re.search(p[0], name)), ("", ""))
    return (
        query if endpoint.query_prefix is None else endpoint.query_prefix,
        document if endpoint.document_prefix is None else endpoint.document_prefix,
    )


def as_first_released(endpoint: Endpoint) -> Endpoint:
    """The endpoint with the document prefix that the first release chose."""
    return endpoint._replace(document_prefix=prefixes(endpoint, _PREFIXES)[1])


def model_name(endpoint: Endpoint | None) -> str:
    return BUILT_IN if endpoint is None else endpoint.model or "endpoint"


def model_key(endpoint: Endpoint | None) -> str:
    """The name of a model's index folder.

    The URL is no part of it: a model may move to another port.
    """
    if endpoint is None:
        return BUILT_IN
    # A query's prefix is in no stored vector, so learning one need not rename the index.
    named = prefixes(endpoint, _PREFIXES)[0], prefixes(endpoint)[1]
    settings = ascii((endpoint.model, named, endpoint.dimensions))
    readable = re.sub(r"[^A-Za-z0-9]+", "-", model_name(endpoint))[-40:].strip("-")
    return f"{readable}-{hashlib.sha256(settings.encode()).hexdigest()[:10]}"
