import tracemalloc

import pytest

from semchan.matching import regex
from semchan.text.document import Document
from semchan.text.secrets import MAY_BE_LISTED

LISTED = [
    ("rust", 'const API_TOKEN: &str = "VALUE";'),
    ("rust", 'static SECRET: &\'static [u8; 8] = b"VALUE";'),
    ("rust", 'let password = String::from(r#"VALUE"#);'),
    ("py", 'DB_PASSWORD: str = "VALUE"'),
    ("py", 'DB_PASSWORD: Final[str | None] = SecretStr("VALUE")'),
    ("py", 'token = """VALUE"""'),
    ("py", 'token = """\nVALUE\n"""'),
    ("py", 'secret = (\n    "VALUE"\n    "VALUE"\n)'),
    ("py", 'secret = \\\n    "VALUE"'),
    ("py", 'key = os.environ.get("SECRET_KEY", "VALUE")'),
    ("py", 'app.config["SECRET_KEY"] = "VALUE"'),
    ("py", 'connect(user="shop", passwd="VALUE")'),
    ("py", 'password = "VALUE horse battery"'),
    ("py", 'headers = {"Authorization": "Bearer VALUE"}'),
    ("py", 'run(["mysql", "--password", "VALUE"])'),
    ("go", 'secret := []byte("VALUE")'),
    ("go", "var apiKey string = `VALUE`"),
    ("js", "const clientSecret = `VALUE`;"),
    ("js", 'const secret = /* for now */ "VALUE";'),
    ("js", 'const key = process.env.SESSION_SECRET || "VALUE";'),
    ("ts", "private readonly accessToken?: string = 'VALUE';"),
    ("java", 'source.setPassword("VALUE");'),
    ("kotlin", 'val dbPass: String? = "VALUE"'),
    ("csharp", 'new SymmetricSecurityKey(Encoding.UTF8.GetBytes("VALUE"));'),
    ("csharp", 'string Password = @"VALUE";'),
    ("c", '#define API_KEY "VALUE"'),
    ("c", 'char password[] = "VALUE";'),
    ("php", "<?php define('DB_PASSWORD', 'VALUE');"),
    ("php", "<?php return ['secret' => 'VALUE'];"),
    ("ruby", "SECRET = <<~TEXT\n  VALUE\nTEXT\n"),
    ("elixir", 'config :shop, secret_key_base: "VALUE"'),
    ("py", 'API_KEY_PROD = "VALUE"'),
    ("csharp", 'public string Password { get; set; } = "VALUE";'),
    ("vb", 'Dim password As String = "VALUE"'),
    ("js", "const secret = String.raw`VALUE`;"),
    ("sh", 'export API_TOKEN="VALUE"'),
]
LISTED_IF_RANDOM = [
    ("docker", "ENV API_TOKEN VALUE"),
    ("docker", "ARG NPM_TOKEN=VALUE"),
    ("sh", "PGPASSWORD=VALUE psql"),
    ("make", "API_TOKEN := VALUE"),
    ("py", 'run(["mysql", "--password=VALUE"])'),
    ("py", 'system("deploy --token VALUE --force")'),
    ("csharp", 'Open("Server=db;Password=VALUE;Encrypt=False");'),
    ("js", 'fetch("https://bob:VALUE@host/x");'),
    ("js", 'fetch("https://host/x?a=1&token=VALUE");'),
    ("py", 'system("psql postgres://bob:a/VALUE@host/db")'),
    ("py", f'system("git clone https://bob:{"a" * 200}VALUE@host/x")'),
    ("go", 'sql.Open("mysql", "bob:VALUE@tcp(host:3306)/db")'),
    ("sh", "curl -u bob:VALUE https://host"),
    ("sql", "CREATE USER bob IDENTIFIED BY 'VALUE';"),
    ("go", 'request.Header.Set("X-Auth", "Bearer VALUE")'),
    ("js", """send('{"password": "VALUE"}');"""),
    ("java", r'send("{\"password\": \"VALUE\"}");'),
]
LISTED_IF_JUMBLED = [
    ("py", 'password = "dev" if DEBUG else "VALUE"'),
    ("py", 'password, user = "VALUE", "bob"'),
    ("js", 'if ("VALUE" === password) {}'),
    ("kotlin", 'val token by lazy { "VALUE" }'),
    ("tf", 'variable "password" {\n  default = "VALUE"\n}'),
    ("html", '<input name="password" value="VALUE">'),
    ("java", '@Value("${db.password:VALUE}")'),
    ("sh", "curl -H 'Authorization: Token VALUE'"),
]
ONLY_HIDDEN = [
    ("py", '# password = "VALUE"'),
    ("js", "/* see https://bob:VALUE@host */"),
    ("py", 'if password == "VALUE": pass'),
    ("java", 'settings.put("password", "VALUE");'),
    ("py", 'salt = derive("VALUE")'),
    ("sh", 'login "${PASSWORD:-VALUE}"'),
    ("py", 'pem = "-----BEGIN RSA PRIVATE KEY-----\\nVALUE\\n-----END RSA PRIVATE KEY-----"'),
    ("yaml", "password: |\n  VALUE\n  VALUE\nother: 1"),
    ("yaml", "- name: DB_PASSWORD\n  value: VALUE"),
    *(
        ("config", line)
        for line in (
            "password = VALUE",
            "  - DB_PASS=VALUE",
            "export TOKEN='VALUE' # old",
            "secret_key_base: correct horse VALUE",
            '"auth": "VALUE", "debug": true',
            "<password>VALUE</password>",
            '<add key="ApiKey" value="VALUE" />',
            '<add value="VALUE" key="ApiKey" />',
            'db="Server=x;Password=VALUE;Encrypt=False"',
            "requirepass VALUE",
            "AuthLDAPBindPassword VALUE",
            "url: redis://:VALUE@cache",
            "url: https://host/hook?token=VALUE",
            "passwords: [VALUE, other]",
            "password: ${PASSWORD:-VALUE}",
            "anything: 9f8e7d6c5b4a39281706VALUE",
        )
    ),
]


@pytest.mark.parametrize(
    ("language", "text", "value", "is_listed"),
    [(*case, value, True) for case in LISTED for value in ("s3same", "open-sesame")]
    + [(*case, "s3same", True) for case in LISTED_IF_RANDOM]
    + [(*case, "q7Zx2mK9w", True) for case in LISTED_IF_JUMBLED]
    + [("py", 'connect(url, "root", "VALUE")', "q7Zx2mK9wB4", False)]
    + [(*case, "s3same", False) for case in ONLY_HIDDEN],
)
def test_a_secret_is_hidden_and_columns_stay(language, text, value, is_listed):
    document = Document(text.replace("VALUE", value), language)
    assert value not in document.redacted.text
    assert list(map(len, document.redacted.lines)) == list(map(len, document.lines))
    assert any(each.listed_at is not None for each in document.secrets) == is_listed
    if is_listed:  # an audit looks for secrets only in the files that this matches
        assert regex.may_match([regex.Texts([document.text])], [MAY_BE_LISTED]) == [{0}]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("yaml", "debug: true"),
        ("yaml", "token: ${{ secrets.DEPLOY }}"),
        ("yaml", "origins: https://shop.example"),
        ("php", "<?php return ['password' => 'required|min:8'];"),
        ("php", "<?php return ['password' => 'Enter your password'];"),
        ("py", 'token = "access_token"'),
        ("py", 'password = request.form["password"]'),
        ("py", 'token = headers.get("X-Forwarded")'),
        ("py", 'secret = os.environ["S3_SECRET"]'),
        ("py", 'token = raw.decode("utf-8")'),
        ("py", 'fields = ["password", "username"]'),
        ("py", 'token.kind = "number"'),
        ("py", 'def check(token):\n    """Compare it."""'),
        ("py", 'def check(token, mode="strict"): pass'),
        ("py", 'url = f"postgres://{user}:{password}@db"'),
        ("py", 'headers = {"Authorization": f"Bearer {token}"}'),
        ("py", 'execute("select 1 where token=%s and password=:given")'),
        ("go", 'Password string `json:"password,omitempty"`'),
        ("js", "const url = `/reset?token=${token}`;"),
        ("ruby", 'get "/forgot_password" => "login#forgot"'),
        ("go", 'var ErrBadToken = errors.New("the token is bad")'),
        ("js", 'fetch(url, { credentials: "same-origin" });'),
        ("js", '<Field label="API Key" className="wide" />'),
        ("py", 'names = ["API_TOKEN", "OTHER_NAME"]'),
        ("java", r'header("WWW-Authenticate", "Basic realm=\"shop\"");'),
        ("sh", 'post "$token" "/orders"'),
        ("sh", 'TOKEN="$1"; PASSWORD=$(ask)'),
    ],
)
def test_other_values_stay_as_they_are(language, text):
    assert Document(text, language).redacted.text == text


def test_a_path_near_a_key_is_no_secret():
    code = 'urls = [\n    path("ping/<slug:ping_key>/", a),\n    path("api/v1/", b),\n]\n'
    assert Document(code, "py").redacted.text == code


@pytest.mark.parametrize("gap", ["\n", "; "])
@pytest.mark.parametrize(
    "later", ["run(\"create user app identified by 'VALUE'\")", 'url = "postgres://app:VALUE@db"']
)
def test_a_stray_quote_does_not_swallow_a_later_secret(gap, later):
    code = "run('create user bob identified by ' + pw)" + gap + later.replace("VALUE", "letmein99")
    document = Document(code, "py")
    assert "letmein99" not in document.redacted.text
    assert any(code.startswith("letmein99", s.start) and s.listed_at for s in document.secrets)


def test_a_file_full_of_hints_takes_little_memory():
    document = Document("@tcp                \n" * 10_000, "py")
    assert not Document("@tcp", "py").secrets  # this compiles the patterns
    tracemalloc.start()
    assert not document.secrets
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < 10 * len(document.text)
