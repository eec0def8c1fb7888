"""What auditors ask about, and how code says it."""

from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    words: str
    """Those that code uses, which join the question."""
    signs: str = ""
    """Well-known calls, as a regular expression for a line in lower case."""


GLOSSARY = (
    Entry(
        "authentication: signing in with a password",
        "login authenticate authentication password credentials current_user signin",
        r"authenticate(?:_user)?[(!]|def authenticate|login_?user\(|verify_?password\("
        r"|check_?password\(|attempt\(|(?:user|request)_loader",
    ),
    Entry(
        "authorization, permissions and roles",
        "permission authorize forbidden admin role access owner denied policy",
        r"permission\w*\(|authorize[!(]|require_admin|forbidden|preauthorize|access_?denied",
    ),
    Entry(
        "sessions and cookies",
        "session cookie httponly samesite logout remember",
        r"httponly|same_?site|set_?cookie|reset_session|session_store",
    ),
    Entry(
        "password hashing and storage",
        "password hash bcrypt argon2 salt digest verify",
        r"bcrypt\.|argon2|scrypt|pbkdf2|password_hash|has_secure_password|hash::make"
        r"|hash_?password",
    ),
    Entry(
        "password reset",
        "reset forgot password token recover",
    ),
    Entry(
        "registration and invitations",
        "register signup invite invitation confirm",
    ),
    Entry(
        "two-factor authentication",
        "totp mfa otp twofa webauthn passkey backup",
        r"totp|webauthn",
    ),
    Entry(
        "single sign-on",
        "oauth oidc openid saml ldap callback provider",
    ),
    Entry(
        "API keys and signed tokens",
        "token apikey bearer jwt authorization header",
    ),
    Entry(
        "input validation",
        "validate validates validator validation schema invalid required params request",
        r"validates? :|validates_|validate\(|safeparse\(|is_valid\(|@valid\b"
        r"|validation_?(?:error|exception)|bad_?request|abort\(400",
    ),
    Entry(
        "mass assignment",
        "permit fillable params attributes assign",
        r"\.permit[(!]|\$fillable|\$guarded|forcefill\(",
    ),
    Entry(
        "SQL injection and raw queries",
        "sql query raw execute select",
        r"execute\(|find_by_sql|arel\.sql|raw\(|rawunsafe|db\.(?:query|exec)",
    ),
    Entry(
        "command execution",
        "subprocess exec spawn popen shell command process",
        r"subprocess\.|popen\(|shell_exec\(|proc_open\(|exec\.command|child_process|open3"
        r"|processbuilder|process\.start|new process\(",
    ),
    Entry(
        "code evaluation",
        "eval exec compile sandbox restricted script",
        r"\beval\(|_eval\b|(?<![.\w])exec\(",
    ),
    Entry(
        "deserialization",
        "deserialize unserialize unmarshal pickle yaml loads",
        r"pickle\.load|yaml\.load|marshal\.load|unserialize\(|readobject\(",
    ),
    Entry(
        "XML parsing and external entities",
        "xml parser decoder entity dom",
    ),
    Entry(
        "cross-site scripting and HTML sanitizing",
        "sanitize sanitizer html escape script allowed tags purify",
        r"html_safe|mark_safe\(|dangerouslysetinnerhtml|v-html|template\.html\(|dompurify"
        r"|sanitize\w*\(",
    ),
    Entry(
        "cross-site request forgery",
        "csrf xsrf forgery authenticity token",
        r"csrf|xsrf|authenticity_token|protect_from_forgery",
    ),
    Entry(
        "security headers and content security policy",
        "csp content security policy frame header nonce",
        r"content.security.policy|x-frame-options|strict-transport-security",
    ),
    Entry(
        "CORS",
        "cors origin allow header",
        r"access-control-allow|\bcors\b",
    ),
    Entry(
        "open redirects",
        "redirect next return url location",
    ),
    Entry(
        "path traversal and file downloads",
        "path file download filename directory attachment",
    ),
    Entry(
        "file uploads",
        "upload uploaded file multipart mime extension",
        r"multipart/form-data|formfile\(|uploadedfile|request\.files|multipartfile|\$_files"
        r"|multer",
    ),
    Entry(
        "archive extraction and decompression",
        "zip tar gzip extract archive decompress",
    ),
    Entry(
        "outbound HTTP requests",
        "http client fetch request url",
    ),
    Entry(
        "server-side request forgery",
        "private ip address loopback host ssrf allowed",
        r"is_?private|is_?loopback|private_?(?:ip|address|network)",
    ),
    Entry(
        "TLS certificate verification",
        "tls ssl certificate verify insecure",
        r"insecureskipverify|verify=false|verify_none|verify_peer|cert_none|rejectunauthorized",
    ),
    Entry(
        "webhooks and their signatures",
        "webhook hmac signature payload",
        r"hmac",
    ),
    Entry(
        "encryption",
        "encrypt decrypt cipher aes key",
        r"encrypt\(|decrypt\(|cipher|fernet",
    ),
    Entry(
        "random values",
        "random generate token bytes secure",
        r"securerandom|systemrandom|urandom\(|random_?bytes\(|rand\.read\(",
    ),
    Entry(
        "secrets and credentials in configuration",
        "secret key env credentials",
    ),
    Entry(
        "rate limiting",
        "ratelimit limiter throttle attempts lockout toomanyrequests",
        r"too_?many_?(?:requests|attempts)|rate_?limit|\blimiter\b|throttle",
    ),
    Entry(
        "audit logs",
        "audit log record event activity",
    ),
    Entry(
        "error handling",
        "error exception handler rescue recover",
    ),
    Entry(
        "the client's IP address behind a proxy",
        "ip forwarded remote addr proxy",
        r"x-forwarded-for|x-real-ip|remote_?addr",
    ),
)
