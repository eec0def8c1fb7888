import pytest

from semchan.text.words import stem, terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parseHTTPHeader", "parse http header"),
        ("MAX_RETRY_COUNT", "max retry count"),
        ("OAuth2Client", "oauth 2 client"),
        ("allowedURLs", "allowed urls"),
        ("a.b->c::d", "a b c d"),
        ("caféCrème", "cafe creme"),
        ("Пароль", "пароль"),
        ("验证密码", "验证 证密 密码"),
    ],
)
def test_identifiers_split_into_words(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    "family",
    [
        "validate validates validated validating validation validator valid",
        "authorize authorized authorization",
        "limit limits limiter limiting",
        "log logs logged logging logger",
        "verify verified verification verifier",
        "query queries",
    ],
)
def test_forms_of_a_word_share_a_stem(family):
    assert len(set(map(stem, family.split()))) == 1


def test_author_is_not_authorize():
    assert stem("author") != stem("authorize")


def test_a_compound_is_also_one_term_however_it_is_spelled():
    assert terms("hashPassword") == terms("HASH_PASSWORD") == "hash password hashpassword"
