"""Read a file of the user's own, such as queries or settings, which is no part of a tree."""

from semchan.errors import UsageError
from semchan.text.decoding import decode

MAX_INPUT_BYTES = 8 * 1024 * 1024


def read_user_file(path: str, most_bytes: int = MAX_INPUT_BYTES) -> str:
    """The path "-" is standard input."""
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > most_bytes:
        raise UsageError(f"{path} is over {most_bytes >> 20} MB; split it")
    text, has_bad_bytes, *_ = decode(data)
    if has_bad_bytes or "\0" in text:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text.replace("\r", "\n")
