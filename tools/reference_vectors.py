"""Record the tokens and vectors that the transformers library gives, for the tests to compare."""

import json
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from semchan.embed.transformer.location import MODEL, REVISION

RECORD = Path(__file__).parents[1] / "tests/embed/reference_vectors.json"
TEXTS = [
    "Where do we rate limit?",
    "x",
    "def check_password(user, pw): return bcrypt.checkpw(pw.encode(), user.hash) # it's 100% slow",
    "naïve cafe\u0301 校验用户密码 Пароль Ⅷ² 😀 I'M don't ' s __init__ 0x1F->a::b",
    # Long enough for the layers that attend only nearby.
    " ".join(
        f"if (order.items[{n}].price > limit) throw new QuotaError({n * 37});" for n in range(9)
    ),
]

if __name__ == "__main__":
    tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
    model = AutoModel.from_pretrained(MODEL, revision=REVISION, dtype=torch.float32).eval()
    records = []
    for text in TEXTS:
        tokens = tokenizer(text)["input_ids"]
        with torch.no_grad():
            vector = model(torch.tensor([tokens])).last_hidden_state[0, 0]
        unit = [round(value, 4) for value in (vector / vector.norm()).tolist()]
        records.append(json.dumps({"text": text, "tokens": tokens, "vector": unit}))
    RECORD.write_text("[\n" + ",\n".join(records) + "\n]\n")
