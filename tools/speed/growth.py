"""Time an audit of inputs that could make it slow, each at one size and at twice that size."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from semchan.cache_folder import AUDITS
from tools.checkouts import commit_all
from tools.speed.measure import Cost, run


def _each(count: int, text: str) -> str:
    return "".join(text.replace("§", str(number)) for number in range(count))


def _controllers(count: int) -> dict[str, str]:
    controller = "class C§Controller\n  def index\n    render :all\n  end\nend\n"
    routes = _each(count, '  get "/c§", to: "c§#index"\n')
    files = {f"c{n}_controller.rb": controller.replace("§", str(n)) for n in range(count)}
    return files | {"config/routes.rb": f"Rails.application.routes.draw do\n{routes}end\n"}


_CLIENT = """class Client§:
    def fetch(self, url):
        return requests.get(url)

def use§(address):
    made§ = Client§()
    return made§.fetch(address)
"""
_QUERY = '\tdb.Query("select "+q)\n'
# For each: the files for a size, the topic to audit, and the size to start from.
INPUTS = {
    "open brackets": (
        lambda n: {"a.js": 'app.get("/r", (req,res)=>{ db.query("select "+(\n' * n},
        "sql",
        400,
    ),
    "namesake handlers": (_controllers, "entry-points", 2000),
    "included routes": (
        lambda n: {
            "views.py": _each(n, "def view§(request):\n    pass\n"),
            "inner.py": "import views\nurlpatterns = [\n"
            + _each(n, '    path("§/", views.view§),\n')
            + "]\n",
            "urls.py": 'urlpatterns = [path("a/", include("inner"))]\n',
        },
        "entry-points",
        2000,
    ),
    "namesake wrappers": (
        lambda n: {
            f"m{k}.py": "import requests\n" + _CLIENT.replace("§", str(k)) for k in range(n)
        },
        "outbound-requests",
        2000,
    ),
    "namesakes in one file": (
        lambda n: {"m.py": "import requests\n" + _each(n, _CLIENT)},
        "outbound-requests",
        2000,
    ),
    "one long function": (
        lambda n: {"a.go": f"func F(q string) {{\n{_QUERY * n}}}\n"},
        "sql",
        5000,
    ),
}


def _first_audit(command: list[str], folder: Path) -> Cost:
    AUDITS.remove_all(os.environ["SEMCHAN_HOME"])
    return run(command, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyz", type=Path, default=Path("semchan.pyz"))
    program = [sys.executable, str(parser.parse_args().pyz.resolve())]
    print(f"{'input':24}{'size':>6}{'seconds':>9}{'MB':>6}   at twice the size: time, memory")
    for name, (files, topic, size) in INPUTS.items():
        runs = []
        for count in (size, 2 * size):
            with tempfile.TemporaryDirectory() as scratch:
                for path, text in files(count).items():
                    Path(scratch, path).parent.mkdir(exist_ok=True)
                    Path(scratch, path).write_text(text)
                commit_all(Path(scratch))
                command = [*program, "audit", "--topic", topic, "--without", "auth"]
                runs.append(min(_first_audit(command, Path(scratch)) for _ in range(3)))
        (seconds, megabytes), (more_seconds, more_megabytes) = runs
        ratios = f"{more_seconds / seconds:.2f}, {more_megabytes / megabytes:.2f}"
        print(f"{name:24}{size:6}{seconds:9.2f}{megabytes:6.0f}   {ratios}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEMCHAN_HOME"] = os.environ["XDG_CONFIG_HOME"] = home
        main()
