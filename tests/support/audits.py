"""Run an audit and read its JSON."""

import json


def report(repo, *flags):
    result = repo.run("audit", "--format=json", *flags)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def topic(repo, name, *flags):
    [only] = report(repo, "--topic", name, "-k0", *flags)["topics"]
    return only


def lines(found):
    return sorted((hit["path"], hit["line"]) for hit in found["results"])
