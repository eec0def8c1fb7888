"""What auditors ask about, and how code says it."""

from typing import NamedTuple


class Entry(NamedTuple):
    asks: list[str]
    """The concept in plain English. A question that is close to one of these is about it."""
    words: str
    """Those that code uses, which join the question."""
    signs: str = ""
    """Well-known calls, as a regular expression for a line in lower case."""


GLOSSARY = (
    Entry(
        [
            "authentication: signing in with a password",
            "how is the identity of the user behind a request established",
        ],
        "login authenticate authentication password credentials current_user signin",
        r"authenticate(?:_user)?[(!]|def authenticate|login_?user\(|verify_?password\("
        r"|check_?password\(|attempt\(|(?:user|request)_loader",
    ),
    Entry(
        [
            "authorization, permissions and roles",
            "what decides whether a user is allowed to see or change something",
            "only administrators may do this",
        ],
        "permission authorize forbidden admin role access owner denied policy",
        r"permission\w*\(|authorize[!(]|require_admin|forbidden|preauthorize|access_?denied",
    ),
    Entry(
        ["sessions and cookies", "how does a user stay signed in, or get signed out"],
        "session cookie httponly samesite logout remember",
        r"httponly|same_?site|set_?cookie|reset_session|session_store",
    ),
    Entry(
        ["password hashing and storage", "how are passwords kept so that they cannot be read back"],
        "password hash bcrypt argon2 salt digest verify",
        r"bcrypt\.|argon2|scrypt|pbkdf2|password_hash|has_secure_password|hash::make"
        r"|hash_?password",
    ),
    Entry(
        ["password reset", "how does someone who is locked out of their account get back in"],
        "reset forgot password token recover",
    ),
    Entry(
        ["registration and invitations", "how does a new person get an account"],
        "register signup invite invitation confirm",
    ),
    Entry(
        [
            "two-factor authentication",
            "a second step at sign-in, with a one-time code or a hardware key",
        ],
        "totp mfa otp twofa webauthn passkey backup",
        r"totp|webauthn",
    ),
    Entry(
        ["single sign-on", "signing in through an external identity provider or directory"],
        "oauth oidc openid saml ldap callback provider",
    ),
    Entry(
        ["API keys and signed tokens", "how do programs prove who they are to the API"],
        "token apikey bearer jwt authorization header",
    ),
    Entry(
        ["input validation", "where is data from users checked, and rejected if it is malformed"],
        "validate validates validator validation schema invalid required params request",
        r"validates? :|validates_|validate\(|safeparse\(|is_valid\(|@valid\b"
        r"|validation_?(?:error|exception)|bad_?request|abort\(400",
    ),
    Entry(
        ["mass assignment", "which fields of a record can a request set"],
        "permit fillable params attributes assign",
        r"\.permit[(!]|\$fillable|\$guarded|forcefill\(",
    ),
    Entry(
        [
            "SQL injection and raw queries",
            "where are database statements put together from strings",
        ],
        "sql query raw execute select",
        r"execute\(|find_by_sql|arel\.sql|raw\(|rawunsafe|db\.(?:query|exec)",
    ),
    Entry(
        ["command execution", "where does it start another program or a shell"],
        "subprocess exec spawn popen shell command process",
        r"subprocess\.|popen\(|shell_exec\(|proc_open\(|exec\.command|child_process|open3"
        r"|processbuilder|process\.start|new process\(",
    ),
    Entry(
        ["code evaluation", "where is code that a user wrote compiled or run"],
        "eval exec compile sandbox restricted script",
        r"\beval\(|_eval\b|(?<![.\w])exec\(",
    ),
    Entry(
        ["deserialization", "where are stored bytes turned back into objects"],
        "deserialize unserialize unmarshal pickle yaml loads",
        r"pickle\.load|yaml\.load|marshal\.load|unserialize\(|readobject\(",
    ),
    Entry(
        ["XML parsing and external entities"],
        "xml parser decoder entity dom",
    ),
    Entry(
        [
            "cross-site scripting and HTML sanitizing",
            "how is dangerous markup kept out of content that users wrote",
        ],
        "sanitize sanitizer html escape script allowed tags purify",
        r"html_safe|mark_safe\(|dangerouslysetinnerhtml|v-html|template\.html\(|dompurify"
        r"|sanitize\w*\(",
    ),
    Entry(
        [
            "cross-site request forgery",
            "what stops another site from submitting forms for a signed-in user",
        ],
        "csrf xsrf forgery authenticity token",
        r"csrf|xsrf|authenticity_token|protect_from_forgery",
    ),
    Entry(
        [
            "security headers and content security policy",
            "what keeps pages from being framed, or from loading foreign scripts",
        ],
        "csp content security policy frame header nonce",
        r"content.security.policy|x-frame-options|strict-transport-security",
    ),
    Entry(
        ["CORS", "which other origins may call the API from a browser"],
        "cors origin allow header",
        r"access-control-allow|\bcors\b",
    ),
    Entry(
        ["open redirects", "where is the user sent on to an address from the request"],
        "redirect next return url location",
    ),
    Entry(
        ["path traversal and file downloads", "where is a file on disk read or served by name"],
        "path file download filename directory attachment",
    ),
    Entry(
        ["file uploads", "where are files that users send accepted and stored"],
        "upload uploaded file multipart mime extension",
        r"multipart/form-data|formfile\(|uploadedfile|request\.files|multipartfile|\$_files"
        r"|multer",
    ),
    Entry(
        ["archive extraction and decompression"],
        "zip tar gzip extract archive decompress",
    ),
    Entry(
        ["outbound HTTP requests", "where does the server fetch an address that a user gave it"],
        "http client fetch request url",
    ),
    Entry(
        [
            "server-side request forgery",
            "what stops the server from connecting to internal network addresses",
        ],
        "private ip address loopback host ssrf allowed",
        r"is_?private|is_?loopback|private_?(?:ip|address|network)",
    ),
    Entry(
        ["TLS certificate verification"],
        "tls ssl certificate verify insecure",
        r"insecureskipverify|verify=false|verify_none|verify_peer|cert_none|rejectunauthorized",
    ),
    Entry(
        ["webhooks and their signatures", "how are other systems told when something happens"],
        "webhook hmac signature payload",
        r"hmac",
    ),
    Entry(
        ["encryption", "how is sensitive data made unreadable before it is stored"],
        "encrypt decrypt cipher aes key",
        r"encrypt\(|decrypt\(|cipher|fernet",
    ),
    Entry(
        ["random values", "how are unguessable values generated"],
        "random generate token bytes secure",
        r"securerandom|systemrandom|urandom\(|random_?bytes\(|rand\.read\(",
    ),
    Entry(
        ["secrets and credentials in configuration"],
        "secret key env credentials",
    ),
    Entry(
        [
            "rate limiting",
            "what slows down or blocks someone who makes too many requests or guesses",
        ],
        "ratelimit limiter throttle attempts lockout toomanyrequests",
        r"too_?many_?(?:requests|attempts)|rate_?limit|\blimiter\b|throttle",
    ),
    Entry(
        ["audit logs", "where is a record kept of who did what"],
        "audit log record event activity",
    ),
    Entry(
        ["error handling", "what happens when a request fails unexpectedly"],
        "error exception handler rescue recover",
    ),
    Entry(
        ["the client's IP address behind a proxy"],
        "ip forwarded remote addr proxy",
        r"x-forwarded-for|x-real-ip|remote_?addr",
    ),
)
