"""The small application whose answers the manual shows. Its commits are tagged v1 and v2."""

from tests.support.repos import Repo

VIEWS = """from flask import Blueprint, request

from app.reports import export
from app.store import Store

shop = Blueprint("shop", __name__, url_prefix="/shop")

@shop.post("/users")
def register():
    store = Store()
    store.save(request.json)


def touch(record):
    record.seen = True
    record.save(None)


@shop.get("/report")
def download():
    return export(request.args["name"])


@shop.get("/admin")
@login_required
def admin():
    return "hello"
"""
STORE = """class Store:
    def __init__(self):
        self.users = []

    def save(self, user):
        if not is_valid(user):
            return
        self.users.append(user)
"""
REPORTS = """import subprocess


def run_report(name):
    return subprocess.run("report " + name, shell=True)


def export(name):
    return run_report(name)
"""
CLIENT = """import random
import time


def with_backoff(request, attempts=5):
    for attempt in range(attempts):
        try:
            return request()
        except TimeoutError:
            time.sleep(2**attempt + random.random())
"""
FILES = {
    "app/views.py": VIEWS,
    "app/store.py": STORE,
    "app/reports.py": REPORTS,
    "app/client.py": CLIENT,
    "api/a.py": "def token_expiry(token):\n    return token.issued + LIFETIME\n",
    "web/b.py": "def verify_password(user, given):\n    return check(user.hash, given)\n",
}


def shop_in(folder):
    earlier = {
        "app/views.py": VIEWS.replace("@login_required\n", ""),
        "app/store.py": STORE.replace("        if not is_valid(user):\n            return\n", ""),
    }
    repo = Repo(folder, FILES | earlier)
    repo.git("tag", "v1")
    repo.commit(FILES)
    repo.git("tag", "v2")
    return repo
