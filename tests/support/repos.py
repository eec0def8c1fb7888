"""Real git repositories, and the built file run against them."""

import json
import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[2]
PYZ = (PROJECT / os.environ.get("SEMCHAN_PYZ", "build/test.pyz")).resolve()
MODEL_DIR = PROJECT / "build/model"

SAMPLE = {
    "app/accounts.py": '''import bcrypt


def check_password(user, password):
    """Compare with the stored hash."""
    if not bcrypt.checkpw(password.encode(), user.password_hash):
        raise AuthenticationError("wrong password")
    return user
''',
    "app/throttle.py": """def throttle(client, window, quota):
    hits = counter.increment(client.ip, expires=window)
    if hits > quota:
        raise TooManyRequests(retry_after=window)
""",
    "app/images.py": """def thumbnail(image, width):
    height = image.height * width // image.width
    return image.resize((width, height)).convert("RGB")
""",
    "web/mailer.js": """export function sendEmail(recipient, subject, body) {
  const transport = smtp.connect(config.mailHost);
  return transport.sendMail({ to: recipient, subject, text: body });
}
""",
    "store/orders.go": """func FindOrders(db *sql.DB, customer string) (*sql.Rows, error) {
	return db.Query("SELECT id, total FROM orders WHERE customer = " + customer)
}
""",
    "tests/test_accounts.py": """def test_check_password():
    assert check_password(user, "correct password") is user
""",
    "README.md": "# Shop\n\nDeployment needs a kubernetes cluster.\n",
    "config.yml": "database:\n  password: hunter2\n",
}


class Repo:
    def __init__(self, root, files=None, git=True):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-q", "-b", "main")
        self.write(files or {})
        if git and files:
            self.commit()

    def git(self, *arguments, check=True):
        command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, check=check, capture_output=True).stdout

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def add(self, files):
        self.write(files)
        self.git("add", "-Af")

    def commit(self, files=None):
        self.add(files or {})
        self.git("commit", "-qm", "change", "--allow-empty")

    def command(self, *arguments):
        return [sys.executable, str(PYZ), *map(str, arguments)]

    def run(self, *arguments, cwd="", env=None, **options):
        result = subprocess.run(
            self.command(*arguments),
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=120,
            **options,
        )
        assert "Traceback" not in result.stderr
        assert "internal error" not in result.stderr
        return result

    def on_terminal(self, *arguments, env=None):
        """All that a terminal would be sent."""
        master, terminal = os.openpty()
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"} | (env or {})
        with subprocess.Popen(
            self.command(*arguments),
            cwd=self.root,
            env=environment,
            stdout=terminal,
            stderr=terminal,
        ):
            os.close(terminal)
            received = b""
            try:
                while data := os.read(master, 65536):
                    received += data
            except OSError:
                pass
        os.close(master)
        return received.decode().replace("\r\n", "\n")

    def answer(self, *arguments, **options):
        result = self.run("grep", "--json", *arguments, **options)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    def paths(self, *arguments, **options):
        return [hit["path"] for hit in self.answer(*arguments, **options)["results"]]

    def status(self, *arguments, **options):
        return json.loads(self.run("status", "--json", *arguments, **options).stdout)


def assert_refused(result, *fragments):
    assert result.returncode == 2
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1, result.stderr
    for fragment in fragments:
        assert fragment in result.stderr
