"""Make a stand-in for semble's model, of the same width, from MiniLM's token embeddings.

Speed depends on the table's shape, not its values. To use semble's own model, pass its name to
the benchmark as --semble-model.
"""

import sys

from huggingface_hub import hf_hub_download
from model2vec import StaticModel
from safetensors.numpy import load_file
from tokenizers import Tokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"

if __name__ == "__main__":
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    vectors = weights["embeddings.word_embeddings.weight"][:, :256].copy()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    StaticModel(vectors, tokenizer, normalize=True).save_pretrained(sys.argv[1])
