"""Fit the distance cutoff to an unknown model.

One model puts unrelated texts at distance 1.0 and another at 0.25. So a few fixed texts measure
where this one puts "related" and "unrelated", and the cutoff is a fixed share of the way between.
"""

import numpy as np

from semchan.embed.base import Vectors

# Among thousands of chunks the nearest is much closer than the usual one, even to nonsense.
CUTOFF_SHARE = 0.25
RELAXED_SHARE = 0.5

RELATED = (
    ("put the newest entries first", "items.sort(key=lambda item: item.created_at, reverse=True)"),
    (
        "try again when the network call fails",
        "for (let attempt = 0; attempt < maxRetries; attempt++) {\n"
        "  try { return await fetch(url); } catch (e) { await sleep(backoff(attempt)); }\n}",
    ),
    (
        "load settings from a file",
        "func LoadConfig(path string) (*Config, error) {\n\tdata, err := os.ReadFile(path)\n"
        "\treturn parseYAML(data), err\n}",
    ),
    (
        "shrink a picture",
        "def thumbnail(image, width)\n  image.resize(width, image.height * width / image.width)"
        "\nend",
    ),
)
UNRELATED = (
    "how long to roast a leg of lamb",
    "the causes of the French Revolution",
    "best beaches for a family holiday",
)

QUERIES = (*(query for query, _ in RELATED), *UNRELATED)
DOCUMENTS = tuple(code for _, code in RELATED)


def cutoffs(queries: Vectors, documents: Vectors) -> tuple[float, float, float]:
    """Compute the strict cutoff, the relaxed one, and the distance of unrelated texts.

    The arguments are the model's vectors for QUERIES and DOCUMENTS.
    """
    distances = 1 - queries @ documents.T
    related = float(np.diagonal(distances).mean())
    unrelated = float(distances[len(RELATED) :].mean())
    # A model that cannot tell these apart must not get a cutoff beyond "unrelated".
    gap = max(unrelated - related, 0.15 * unrelated)
    strict, relaxed = (unrelated - (1 - share) * gap for share in (CUTOFF_SHARE, RELAXED_SHARE))
    return round(strict, 3), round(relaxed, 3), round(unrelated, 3)
