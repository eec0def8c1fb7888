"""Each framework's words, from its documentation. A file is read with all that it may be using."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from operator import or_

from semchan.audit.routes.route import VERBS

Words = frozenset[str]


def _set(names: str) -> Words:
    return frozenset(names.split())


def _verbs(form: str, **others: str) -> dict[str, str]:
    """`form` spells each verb's word from {lower}, {title} or {upper}."""
    return {form.format(lower=v.lower(), title=v.title(), upper=v): v for v in VERBS} | others


@dataclass(frozen=True, eq=False)
class Framework:
    platforms: Words = frozenset()
    markers: Words = frozenset()
    """Strings that show its use: a file that uses the framework has at least one."""

    # Calls on a router.
    apps: Words = frozenset()
    """Calls that make a router which can be served as it is."""
    routers: Words = frozenset()
    """Calls that make a router which must be mounted."""
    types: Words = frozenset()
    """Type names that mark a parameter as a router."""
    verbs: Mapping[str, str] = field(default_factory=dict)
    """Calls that declare a route, each with its HTTP method.

    If that is empty, the method is among the arguments, or is any.
    """
    resources: Words = frozenset()
    """Calls that declare a controller's conventional routes."""
    groups: Words = frozenset()
    """Calls that give a router under this one, with a prefix or guards."""
    guard_groups: Words = frozenset()
    """Calls like `groups`, but whose strings are guards' names and not paths."""
    mounts: Words = frozenset()
    """Calls that put another router under this one."""
    blocks: Words = frozenset()
    """Those of the groups and mounts that also take a function which declares routes."""
    middleware: Words = frozenset()
    """Calls that guard the routes that are declared on a router after them."""
    wrappers: Words = frozenset()
    """Calls that guard all of a router's routes, or the one route that they follow."""
    layers: Words = frozenset()
    """Calls that guard the routes that are declared on a router before them."""
    hooks: Words = frozenset()
    """A router's decorators that make a function run before each of its routes."""

    # Annotations.
    annotations: Mapping[str, str] = field(default_factory=dict)
    """Annotations that declare a route, each with its HTTP method, as for `verbs`."""
    paths: Words = frozenset()
    """Annotations that give a class's prefix, or a method's path."""
    lifts: Mapping[str, str] = field(default_factory=dict)
    """Maps an annotation or call that lifts guards to those guards. Both are regexes."""

    traits: Words = frozenset()
    """How it differs from the others:

    handler-first     middleware follows the handler
    returns-route     a call that follows a route's is about that route
    no-receiver       routes are declared by plain functions, or on a facade
    prefix-replaces   the prefix of a mount replaces the router's own
    keeps-prefix      a mounted router still sees the whole path
    get-by-default    a route with no method is for GET
    any-order         an application's middleware is also for the routes before it
    star-scopes       middleware on a path is for that path alone, unless it ends in a star
    absolute-paths    a path that starts with a slash leaves out its class's prefix
    """

    def lifted_by(self, name: str) -> str:
        return next((lifted for form, lifted in self.lifts.items() if re.fullmatch(form, name)), "")

    def __or__(self, other: "Framework") -> "Framework":
        names = [each.name for each in fields(self)]
        return Framework(**{name: getattr(self, name) | getattr(other, name) for name in names})


# Documentation and plumbing, which no request has to pass.
INERT = r"""(?x)Api[A-Z]\w*|Produces\w*|Consumes|Swagger\w*|OpenApi\w*|Operation|Parameters?|Tags?
    |\w*Responses?|Schema|Hidden|Description|Endpoint(?:Summary|Description|Name)|SuppressMessage
    |SuppressWarnings|Suppress|Override|Deprecated|Obsolete|(?:Rest)?Controller|ResponseBody|Slf4j
    |\w+ArgsConstructor|Autowired|Inject|Singleton|Component|Service|ResponseStatus|HttpCode|Header
    |Transactional|Timed|HttpException|extend_schema\w*|swagger_auto_schema|doc|staticmethod
    |classmethod|wraps|allow|cfg|derive|instrument|debug_handler|inline|path|HandlerFunc|HandlerFn
    |asyncHandler|catchAsync|StripPrefix"""
# A guard whose own text has one of these lets some requests by.
EXCEPTIONS = (
    r"\.unless\(|\bexcept\(|Skipper\b|\bNext:|\bCondition\w*::|\bOptional[A-Z_]|\s\?\s|&&|\|\|"
    r"|\sif\s.*\selse\s|\bauto_error ?= ?False|\boptional ?= ?True"
)
# A hook whose code has one of these decides by the request's path.
BY_PATH = r"\brequest\.(?:endpoint|path|url_rule|blueprint)\b"
PATH_KEYS = ("path", "value", "prefix", "url_prefix", "rule", "route", "url", "uri", "template")
METHOD_KEYS = ("methods", "method", "http_method_names")
HANDLER_KEYS = ("handler", "view_func", "view", "endpoint", "uses")
GUARD_KEYS = (
    "dependencies",
    "middleware",
    "decorators",
    "preHandler",
    "onRequest",
    "wrap",
    "guard",
)
# These rules guard by a pattern of the URL, somewhere else. Each is text that shows one.
URL_RULES = {
    "Spring Security": ("authorizeHttpRequests", "authorizeRequests", "authorizeExchange"),
    "a Spring interceptor": ("addInterceptors",),
    "a request filter": ("implements ContainerRequestFilter", "extends OncePerRequestFilter"),
    "an ASP.NET policy": ("FallbackPolicy", "new AuthorizeFilter", "AuthorizeFolder("),
    "Django's middleware": ("LoginRequiredMiddleware",),
    "middleware": (".add_middleware(", '.middleware("http")', "MiddlewareConsumer"),
    "Next's middleware": ("export function middleware", "export async function middleware"),
}

_PYTHON, _JS, _GO, _JVM = _set("py"), _set("js"), _set("go"), _set("java")
FLASK = Framework(
    _PYTHON,
    _set("flask quart Blueprint register_blueprint"),
    apps=_set("Flask Quart Api"),
    routers=_set("Blueprint Namespace"),
    verbs={"add_url_rule": "", "add_resource": ""},
    mounts=_set("register_blueprint add_namespace"),
    hooks=_set("before_request"),
    annotations=_verbs("{lower}", route=""),
    traits=_set("prefix-replaces get-by-default handler-first"),
)
FASTAPI = Framework(
    _PYTHON,
    _set("fastapi starlette include_router"),
    apps=_set("FastAPI Starlette"),
    routers=_set("APIRouter"),
    types=_set("FastAPI APIRouter"),
    verbs={"add_api_route": "", "add_route": ""},
    mounts=_set("include_router mount"),
    annotations=_verbs("{lower}", route="", api_route="", websocket="SOCKET"),
    traits=_set("get-by-default handler-first"),
)
DJANGO = Framework(
    _PYTHON,
    _set("urlpatterns django.urls django.conf.urls rest_framework.routers ROOT_URLCONF Router("),
    routers=_set("DefaultRouter SimpleRouter"),
    verbs={"path": "", "re_path": "", "url": ""},
    resources=_set("register"),
    mounts=_set("path re_path url"),
    traits=_set("no-receiver handler-first"),
)
EXPRESS = Framework(
    _JS,
    frozenset(["express", "Router(", ".use('/", '.use("/', "fastify", "koa"]),
    apps=_set("express Koa fastify Fastify"),
    routers=_set("Router"),
    types=_set("Express Application Router IRouter FastifyInstance"),
    verbs=_verbs("{lower}", all="", **{"del": "DELETE"}),
    groups=_set("route"),
    mounts=_set("use register"),
    blocks=_set("register"),
    middleware=_set("use addHook"),
)
HONO = Framework(
    _JS,
    _set("hono Hono"),
    apps=_set("Hono OpenAPIHono"),
    types=_set("Hono"),
    verbs=_verbs("{lower}", all="", on=""),
    groups=_set("basePath"),
    mounts=_set("route"),
    middleware=_set("use"),
    traits=_set("star-scopes"),
)
NEST = Framework(
    _JS,
    _set("@nestjs @Controller"),
    annotations=_verbs("{title}", All="", Sse="GET"),
    paths=_set("Controller"),
    # A guard reads such a mark, and which one does cannot be told.
    lifts={r"\w*(?:Public|Anonymous|Unprotected|Skip|NoAuth|Optional|SetMetadata)\w*": "Guard"},
)
NET_HTTP = Framework(
    _GO,
    frozenset(["ServeMux", ".Handle(", ".HandleFunc(", "ListenAndServe", "gorilla/mux"]),
    apps=_set("NewServeMux NewRouter"),
    types=_set("ServeMux Router"),
    verbs={"Handle": "", "HandleFunc": "", "Handler": "", "HandlerFunc": ""},
    groups=_set("PathPrefix Path"),
    mounts=_set("Handle Handler ListenAndServe"),
    middleware=_set("Use"),
    traits=_set("keeps-prefix returns-route"),
)
GIN = NET_HTTP | Framework(
    apps=_set("gin.Default gin.New"),
    types=_set("Engine RouterGroup IRouter IRoutes"),
    verbs=_verbs("{upper}", Any="", Match=""),
    groups=_set("Group"),
)
GIN = replace(GIN, markers=_set("gin-gonic/gin"), traits=_set("keeps-prefix"))
ECHO = replace(
    GIN,
    markers=_set("labstack/echo"),
    apps=NET_HTTP.apps | _set("echo.New"),
    types=_set("Echo Group"),
    verbs={**GIN.verbs, "Add": ""},
    traits=_set("keeps-prefix handler-first any-order"),
)
CHI = replace(
    NET_HTTP,
    markers=_set("go-chi/chi gofiber/fiber"),
    apps=NET_HTTP.apps | _set("NewMux fiber.New"),
    types=_set("Router Mux App"),
    verbs=_verbs("{title}", Handle="", HandleFunc="", Method="", MethodFunc="", All=""),
    groups=_set("Route Group With"),
    mounts=_set("Mount Handle ListenAndServe"),
    blocks=_set("Route Group"),
    traits=_set("keeps-prefix"),
)
_ROLES = r"RolesAllowed|DenyAll|Authenticated|Secured|PreAuthorize"
SPRING = Framework(
    _JVM,
    _set("Mapping Exchange"),
    annotations=_verbs("{title}Mapping", RequestMapping="")
    | _verbs("{title}Exchange", HttpExchange=""),
    paths=_set("RequestMapping HttpExchange"),
    lifts={"PermitAll": _ROLES},
)
JAX_RS = Framework(
    _JVM,
    _set("ws.rs @Path"),
    annotations=_verbs("{upper}"),
    paths=_set("Path"),
    lifts={"PermitAll": _ROLES},
)
ASP_NET = Framework(
    _set("csharp"),
    _set("[Http [Route Controller .Map AspNetCore"),
    apps=_set("Build Create"),
    types=_set("WebApplication IEndpointRouteBuilder RouteGroupBuilder"),
    verbs=_verbs("Map{title}", MapMethods="", Map="", MapHub="SOCKET"),
    groups=_set("MapGroup"),
    wrappers=_set(
        "RequireAuthorization AllowAnonymous AddEndpointFilter RequireRateLimiting RequireHost"
    ),
    annotations=_verbs("Http{title}", AcceptVerbs=""),
    paths=_set("Route RoutePrefix"),
    lifts={"AllowAnonymous": "Authoriz"},
    traits=_set("returns-route absolute-paths"),
)
LARAVEL = Framework(
    _set("php"),
    _set("Route:: $router-> Volt::route"),
    verbs=_verbs("{lower}", any="", match="", redirect="")
    | dict.fromkeys(("view", "route", "inertia", "livewire"), "GET"),
    resources=_set("resource apiResource"),
    groups=_set("prefix group controller namespace"),
    guard_groups=_set("middleware withoutMiddleware can"),
    blocks=_set("group"),
    traits=_set("no-receiver returns-route"),
)
SYMFONY = Framework(_set("php"), _set("#[Route"), annotations={"Route": ""}, paths=_set("Route"))
AXUM = Framework(
    _set("rust"),
    _set("axum Router::new"),
    apps=_set("Router.new OpenApiRouter.new OpenApiRouter.with_openapi"),
    types=_set("Router"),
    verbs={"route": "", "route_service": ""},
    mounts=_set("nest merge routes"),
    blocks=_set("routes"),
    layers=_set("layer route_layer"),
    annotations={"path": ""},
)
ACTIX = Framework(
    _set("rust"),
    _set("actix_web ServiceConfig"),
    apps=_set("App.new"),
    routers=_set("scope resource"),
    types=_set("ServiceConfig Scope"),
    verbs={"route": "", "to": ""},
    mounts=_set("service configure"),
    blocks=_set("service configure"),
    wrappers=_set("wrap wrap_fn guard"),
    annotations=_verbs("{lower}", route=""),
)
ROCKET = Framework(
    _set("rust"),
    _set("rocket routes!"),
    apps=_set("rocket.build rocket.custom rocket.ignite"),
    types=_set("Rocket"),
    mounts=_set("mount"),
    blocks=_set("mount"),
    annotations=_verbs("{lower}", route=""),
)

FRAMEWORKS = (
    *(FLASK, FASTAPI, DJANGO, EXPRESS, HONO, NEST, NET_HTTP, GIN, ECHO, CHI, SPRING, JAX_RS),
    *(ASP_NET, LARAVEL, SYMFONY, AXUM, ACTIX, ROCKET),
)


def combined(frameworks: Iterable[Framework]) -> Framework:
    return reduce(or_, frameworks, Framework())


# A controller's conventional actions: each with its method, whether it is of one item, and a tail.
RAILS_ACTIONS = (
    ("index", "GET", False, ""),
    ("create", "POST", False, ""),
    ("new", "GET", False, "new"),
    ("edit", "GET", True, "edit"),
    ("show", "GET", True, ""),
    ("update", "PATCH", True, ""),
    ("update", "PUT", True, ""),
    ("destroy", "DELETE", True, ""),
)
LARAVEL_ACTIONS = tuple(
    (
        {"create": "store", "new": "create"}.get(name, name),
        method,
        is_item,
        tail.replace("new", "create"),
    )
    for name, method, is_item, tail in RAILS_ACTIONS
)
VIEW_SET_ACTIONS = (
    ("list", "GET", False, ""),
    ("create", "POST", False, ""),
    ("retrieve", "GET", True, ""),
    ("update", "PUT", True, ""),
    ("partial_update", "PATCH", True, ""),
    ("destroy", "DELETE", True, ""),
)
# The REST framework's classes have these actions if their names have these words.
VIEW_SET_WORDS = {
    "List": "list",
    "Create": "create",
    "Retrieve": "retrieve",
    "Update": "update partial_update",
    "Destroy": "destroy",
    "ReadOnlyModelViewSet": "list retrieve",
    "ModelViewSet": "list create retrieve update partial_update destroy",
}
# These bases of a view add no method. Any other of a library's may.
PLAIN_VIEWS = _set(
    """View MethodView Resource APIView GenericAPIView ViewSet GenericViewSet RequestHandler
    HTTPEndpoint object Generic ABC"""
)
VIEW_METHODS = {
    **dict.fromkeys(("ListView", "DetailView", "TemplateView", "RedirectView"), "GET"),
    **dict.fromkeys(
        ("FormView", "CreateView", "UpdateView", "DeleteView", "LoginView"), "GET POST"
    ),
}
VIEW_GUARDS = _set(
    """permission_classes authentication_classes throttle_classes decorators method_decorators
    permission_required"""
)
METHOD_DECORATORS = {"require_GET": "GET", "require_POST": "POST", "require_safe": "GET HEAD"}
