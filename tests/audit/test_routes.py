"""The route table of a small application in each framework.

A row is "METHOD path handler | guards". A question mark marks what is unresolved or conditional.
"""
# ruff: noqa: E501

import re

import pytest

from semchan.audit.checklist import BUILT_IN, pick, read_checklist
from semchan.audit.runner import AuditRequest, run_checklist
from tests.support.indexes import workspace_of
from tests.support.repos import Repo

CHECKLIST = read_checklist(BUILT_IN)
APPLICATIONS = {}


def application(title, text):
    rows, *parts = re.split(r"(?m)^== (\S+)\n", text)
    APPLICATIONS[title] = rows.strip().split("\n"), dict(zip(parts[::2], parts[1::2], strict=True))


def table(folder, files, without=()):
    request = AuditRequest(CHECKLIST, pick(CHECKLIST, ["entry-points"]), without=without)
    [section] = run_checklist(workspace_of(Repo(folder, files)), request).sections
    rows = []
    for route in (place.entry_point for place in section.places):
        guards = ", ".join(each.text + "?" * each.is_conditional for each in route.guards)
        row = f"{'? ' * (not route.is_resolved)}{route.method} {route.path} {route.handler.name}"
        rows.append(row.strip() + f" | {guards}" * bool(guards))
    return sorted(rows)


application(
    "flask",
    """
GET /shop/orders orders | before_request check, @login_required
GET /shop/orders/<id> order | before_request check
POST /shop/orders/<id> order | before_request check
GET /items Items.get | decorators = [login_required]
DELETE /items Items.delete | decorators = [login_required], @admin_only
? GET /stray stray
== app.py
from flask import Flask, Blueprint
from flask.views import MethodView
from shop import bp

class Items(MethodView):
    decorators = [login_required]

    def get(self):
        pass

    @admin_only
    def delete(self):
        pass

def create_app():
    app = Flask(__name__)
    app.register_blueprint(bp, url_prefix="/shop")
    app.add_url_rule("/items", view_func=Items.as_view("items"))

other = Blueprint("other", __name__)

@other.route("/stray")
def stray():
    pass
== shop.py
from flask import Blueprint
bp = Blueprint("shop", __name__, url_prefix="/replaced")

@bp.before_request
def check():
    pass

@bp.get("/orders")
@login_required
def orders():
    pass

@login_required
@bp.route("/orders/<id>", methods=["GET", "POST"])
def order(id):
    pass
""",
)
application(
    "fastapi",
    """
GET /api/v1/users/me me | Depends(tenant), Depends(current_user)
POST /api/v1/users/ create | Depends(tenant), Depends(admin)
== app/config.py
class Settings:
    API: str = "/api/v1"

settings = Settings()
== app/main.py
from fastapi import FastAPI, Depends
from app import users
from app.config import settings

app = FastAPI()
for router in (users.router,):
    app.include_router(router, prefix=settings.API, dependencies=[Depends(tenant)])
== app/users.py
from fastapi import APIRouter, Depends
from typing import Annotated

router = APIRouter(prefix="/users")
Me = Annotated[User, Depends(current_user)]

@router.get("/me")
def me(user: Me):
    pass

@router.post("/", dependencies=[Depends(admin)])
def create():
    pass
""",
)
application(
    "django",
    """
ANY /x export
ANY /a/ index | @login_required
POST /b/<id>/ index | @login_required
GET /shop/cart/ Cart.get | LoginRequiredMixin
ANY /shop/wrapped/ export | permission_required("sell")
GET /api/notes/ Notes.list | permission_classes = [AllowAny], @login_required
POST /api/notes/ Notes.create | permission_classes = [AllowAny]
GET /api/notes/<pk>/ Notes.retrieve | permission_classes = [AllowAny]
PUT /api/notes/<pk>/ Notes.update | permission_classes = [AllowAny]
PATCH /api/notes/<pk>/ Notes.partial_update | permission_classes = [AllowAny]
DELETE /api/notes/<pk>/ Notes.destroy | permission_classes = [AllowAny]
POST /api/notes/<pk>/pin/ Notes.pin | permission_classes=[IsAdminUser]
? ANY /admin/ admin.site.urls
== settings.py
ROOT_URLCONF = "urls"
== urls.py
from django.contrib import admin
from django.urls import include, path, re_path
from rest_framework.routers import DefaultRouter
from views import a as a_views, b as b_views
from views.api import Notes
from views.pub import export as download

router = DefaultRouter()
router.register("notes", Notes)
urlpatterns = [
    path("x", download),
    path("a/", a_views.index),
    re_path(r"^b/(?P<id>\\d+)/$", b_views.index),
    path("shop/", include("shop.urls")),
    path("admin/", admin.site.urls),
]
urlpatterns += [path("api/", include(router.urls))]
== shop/urls.py
from django.contrib.auth.mixins import LoginRequiredMixin
from django.urls import path
from django.views import View
from views.pub import export

class Cart(LoginRequiredMixin, View):
    def get(self, request):
        pass

urlpatterns = [
    path("cart/", Cart.as_view()),
    path("wrapped/", permission_required("sell")(export)),
]
== views/pub.py
def export(request):
    pass
== views/private.py
@login_required
def download(request):
    pass
== views/a.py
@login_required
def index(request):
    pass
== views/b.py
@require_POST
@login_required
def index(request):
    pass
== views/api.py
from rest_framework import viewsets

class Notes(viewsets.ModelViewSet):
    permission_classes = [AllowAny]

    @login_required
    def list(self, request):
        pass

    @action(detail=True, methods=["post"], permission_classes=[IsAdminUser])
    def pin(self, request):
        pass
""",
)
application(
    "express",
    """
GET /health
GET /v1/book show | limit, auth
DELETE /v1/book remove | limit
POST /v1/late show | limit, auth, strict?
GET /admin/users | admin
GET /administrators
PUT /plugin shown
== app.js
const express = require("express");
const app = express();
app.get("/health", (req, res) => res.end());
app.use("/v1", limit, require("./books"));
app.use("/admin", admin);
app.get("/admin/users", function (req, res) {});
app.get("/administrators", function (req, res) {});
require("./plugin")(app);
cache.get("key", fallback);
== plugin.js
module.exports = function add(app) {
  app.put("/plugin", shown);
};
function shown() {}
== books.js
const router = require("express").Router();
function show(req, res) {}
function remove(req, res) {}
router.route("/book").get(auth, show).delete(remove);
router.use(auth);
if (production) {
  router.use(strict);
}
router.post("/late", show);
module.exports = router;
""",
)
application(
    "hono",
    """
GET /api/notes/ list | auth
POST /api/notes/ add | auth
PUT /api/notes/:id add | auth
GET /open list
== index.ts
import { Hono } from "hono";
function list(c) {}
function add(c) {}
const notes = new Hono().get("/", list).post(add);
notes.on("PUT", "/:id", add);
const app = new Hono();
app.use("/api/*", auth);
app.route("/api/notes", notes);
app.get("/open", list);
""",
)
application(
    "nest",
    """
GET /api/cats/:id Cats.show | AuthGuard, @UseGuards(Roles)
POST /api/cats Cats.create
== main.ts
import { APP_GUARD } from "@nestjs/core";
app.setGlobalPrefix("api");
const providers = [{ provide: APP_GUARD, useClass: AuthGuard }];
== cats.ts
import { Controller, Get, Post } from "@nestjs/common";
@Controller("cats")
@UseGuards(Roles)
export class Cats {
  @Get(":id")
  @ApiResponse({ status: 401 })
  show() {}

  @Public()
  @Post()
  create() {}
}
""",
)
application(
    "next",
    """
GET /api/teams/[id] GET
POST /api/teams/[id] POST | withAuth
DELETE /api/teams/[id] erase
ANY /api/old handler
== src/app/api/(v1)/teams/[id]/route.ts
export async function GET(request) {}
export const POST = withAuth(async (request) => {});
function erase() {}
export { erase as DELETE };
== pages/api/old/index.js
export default function handler(req, res) {}
""",
)
application(
    "net/http",
    """
GET /health health
POST /api/feeds server.save | auth
GET /api/feeds/{id} server.show | auth, cached
== go.mod
module example.org/app
== main.go
package main

import "net/http"

type server struct{}

func health(w http.ResponseWriter, r *http.Request) {}

func (s *server) save(w http.ResponseWriter, r *http.Request) {}

func (s *server) show(w http.ResponseWriter, r *http.Request) {}

func auth(next http.Handler) http.Handler { return next }

func (s *server) api() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /feeds", s.save)
	mux.Handle("GET /feeds/{id}", cached(http.HandlerFunc(s.show)))
	return auth(mux)
}

func main() {
	s := &server{}
	root := http.NewServeMux()
	root.HandleFunc("GET /health", health)
	root.Handle("/api/", http.StripPrefix("/api", s.api()))
}
""",
)
application(
    "gin",
    """
GET /v1/early list
POST /v1/notes list | auth(), audit
GET /v1/admin/users list | auth(), admin
== go.mod
module example.org/app
== main.go
package main

import "github.com/gin-gonic/gin"

const version = "/v1"

func list(c *gin.Context) {}

func addAdmin(g *gin.RouterGroup) {
	g.GET("/users", list)
}

func main() {
	v1 := gin.Default().Group(version)
	v1.GET("/early", list)
	v1.Use(auth())
	{
		v1.POST("/notes", audit, list)
		addAdmin(v1.Group("/admin", admin))
	}
}
""",
)
application(
    "echo",
    """
GET /admin/users list | auth, audit
== main.go
package main

import "github.com/labstack/echo/v4"

func list(c echo.Context) error { return nil }

func main() {
	e := echo.New()
	g := e.Group("/admin", auth)
	g.GET("/users", list, audit)
}
""",
)
application(
    "chi",
    """
GET /notes/ list
POST /notes/ list | auth
DELETE /notes/{id} list | owner
GET /admin/users list | admin
== main.go
package main

import "github.com/go-chi/chi/v5"

func list(w http.ResponseWriter, r *http.Request) {}

func admins() chi.Router {
	r := chi.NewRouter()
	r.Use(admin)
	r.Get("/users", list)
	return r
}

func main() {
	r := chi.NewRouter()
	r.Route("/notes", func(r chi.Router) {
		r.Group(func(r chi.Router) {
			r.Use(auth)
			r.Post("/", list)
		})
		r.Get("/", list)
		r.With(owner).Delete("/{id}", list)
	})
	r.Mount("/admin", admins())
}
""",
)
application(
    "spring",
    """
GET /shop/a Shop.both | @PreAuthorize("hasRole('USER')")
GET /shop/b Shop.both | @PreAuthorize("hasRole('USER')")
POST /shop/close Shop.close
GET /shop/base/list Shop.list | @PreAuthorize("hasRole('USER')")
? PUT /shop/${Library.PATH} Shop.put | @PreAuthorize("hasRole('USER')")
GET /pets Pets.all
== Urls.java
class Urls {
    static final String CLOSE = "/close";
    static final String BASE = "/base";
}
== Shop.java
@RestController
@RequestMapping("/shop")
@PreAuthorize("hasRole('USER')")
class Shop {
    @GetMapping({"/a", "/b"})
    void both() {}

    @PostMapping(Urls.CLOSE)
    @PreAuthorize("permitAll()")
    void close() {}

    @GetMapping(Urls.BASE + "/list")
    void list() {}

    @RequestMapping(value = Library.PATH, method = RequestMethod.PUT)
    void put() {}
}
== Pets.java
interface PetApi {
    @GetExchange("/pets")
    void all();
}
@RestController
class Pets implements PetApi {
    public void all() {}
}
@FeignClient("other")
interface Remote {
    @GetMapping("/remote")
    void remote();
}
""",
)
application(
    "jax-rs",
    """
GET /api/users/{id} Users.show | @RolesAllowed("admin")
POST /api/users Users.add
GET /api/users/{id}/keys Keys.all
== App.java
import jakarta.ws.rs.*;
@ApplicationPath("api")
class App {}
class Base {
    @GET
    @Path("{id}")
    public void show() {}
}
@Path("users")
@RolesAllowed("admin")
class Users extends Base {
    @PermitAll
    @POST
    public void add() {}

    @Path("{id}/keys")
    public Keys keys() { return new Keys(); }
}
class Keys {
    @GET
    public void all() {}
}
""",
)
application(
    "asp.net",
    """
GET /Items/{id} ItemsController.Show | [Authorize]
HEAD /Items/{id} ItemsController.Show | [Authorize]
GET /ping ItemsController.Ping
POST /Items/Move ItemsController.MoveAsync | [Authorize], [Authorize(Policy = "Admin")]
GET /v2/me | RequireAuthorization()
GET /v2/open
== Base.cs
using Microsoft.AspNetCore.Mvc;
[Route("[controller]")]
[Authorize]
public abstract class Base : ControllerBase { }
== Items.cs
public class ItemsController : Base
{
    [HttpGet("{id}")]
    [HttpHead("{id}")]
    [ProducesResponseType(401)]
    public IActionResult Show(int id) { }

    [HttpGet("~/ping"), AllowAnonymous]
    public IActionResult Ping() { }

    [HttpPost]
    [Route("[action]")]
    [Authorize(Policy = "Admin")]
    public IActionResult MoveAsync() { }
}
== Program.cs
var app = builder.Build();
var v2 = app.MapGroup("/v2").RequireAuthorization();
v2.MapGet("/me", () => "me");
v2.MapGet("/open", () => "hi").AllowAnonymous();
""",
)
application(
    "laravel",
    r"""
GET /admin/photos Photos.index | middleware('auth')
DELETE /admin/photos/{photo} Photos.destroy | middleware('auth'), middleware('owner')
GET /admin/free Photos.index
POST /admin/more/x Photos.index | middleware('auth'), middleware('signed')
GET /api/photos Photos.index
GET /grouped Photos.index | middleware('api'), Token::class
? GET /gone Photos.gone
? GET /counter 'counter'
== routes/web.php
<?php
use App\Http\Controllers\Photos;
Route::middleware('auth')->prefix('admin')->group(function () {
    Route::resource('photos', Photos::class)->only(['index', 'destroy']);
    Route::get('free', [Photos::class, 'index'])->withoutMiddleware('auth');
    Route::group(['prefix' => 'more'], function () {
        require __DIR__.'/more.php';
    });
});
Route::get('/gone', [Photos::class, 'gone']);
Volt::route('/counter', 'counter');
Route::get('/grouped', [Photos::class, 'index'])->middleware('api');
== app/Http/Kernel.php
<?php
class Kernel
{
    protected $middlewareGroups = ['api' => [Token::class]];
}
== routes/more.php
<?php
Route::post('x', 'Photos@index')->middleware('signed');
== routes/api.php
<?php
Route::controller(\App\Http\Controllers\Photos::class)->group(function () {
    Route::get('photos', 'index');
});
== app/Http/Controllers/Photos.php
<?php
namespace App\Http\Controllers;
class Photos
{
    public function __construct()
    {
        $this->middleware('owner')->only('destroy');
    }

    public function index() {}

    public function destroy() {}
}
""",
)
application(
    "rails",
    """
GET / PostsController.index
GET /posts PostsController.index
GET /posts/:id PostsController.show | before_action :login, before_action :log?
POST /posts/:id/pin PostsController.pin | before_action :login
GET /posts/:post_id/likes PostsController.show | before_action :login, before_action :log?
DELETE /admin/users/:id Admin.UsersController.destroy | authenticate :admin, before_action :login
? GET /r reports#export
? GET /up rails/health#show
== config/routes.rb
Rails.application.routes.draw do
  root "posts#index"
  resources :posts, only: %i[index show] do
    member { post :pin }
    get "likes" => "posts#show"
  end
  authenticate :admin do
    namespace :admin do
      resources :users, only: [:destroy]
    end
  end
  get "r", to: "reports#export"
  get "up" => "rails/health#show"
end
== app/controllers/application_controller.rb
class ApplicationController < ActionController::Base
  before_action :login
end
== app/controllers/posts_controller.rb
class PostsController < ApplicationController
  skip_before_action :login, only: :index
  before_action :log, only: [:show], if: :verbose?

  def index
  end

  def show
  end

  def pin
  end

  def export
  end
end
== app/controllers/reports_controller.rb
class ReportsController < ApplicationController
end
== app/controllers/admin/users_controller.rb
class Admin::UsersController < ApplicationController
  def destroy
  end
end
== a.php
<?php
function show() {}
""",
)
application(
    "axum",
    """
GET /open list
GET /books list | authorize
POST /books create
GET /api/notes list | from_fn(session)
POST /api/late create
GET /api/doc documented
== src/main.rs
use axum::{routing::get, Router};
async fn list() {}
async fn create() {}
#[utoipa::path(get, path = "/doc")]
async fn documented() {}
fn api() -> Router {
    Router::new()
        .route("/notes", get(list))
        .route_layer(from_fn(session))
        .route("/late", post(create))
        .routes(routes!(documented))
}
fn main() {
    let app = Router::new()
        .route("/open", get(list))
        .route("/books", get(list).layer(authorize).post(create))
        .nest("/api", api());
}
""",
)
application(
    "actix",
    """
GET /api/notes list | wrap(Auth)
POST /api/x create | wrap(Auth)
PUT /y create
== src/main.rs
use actix_web::{get, web, App};
#[get("/notes")]
async fn list() {}
async fn create() {}
fn config(cfg: &mut web::ServiceConfig) {
    cfg.service(list).route("/x", web::post().to(create));
}
fn main() {
    App::new()
        .service(web::scope("/api").configure(config).wrap(Auth))
        .service(web::resource("/y").route(web::put().to(create)));
}
""",
)
application(
    "rocket",
    """
GET /api/notes/<id> show | User
== src/main.rs
use rocket::get;
struct User {}
impl FromRequest for User {}
#[get("/notes/<id>?<full>")]
fn show(id: u8, user: User) {}
fn routes() -> Vec<Route> {
    let mut all = Vec::new();
    if off() {
        return all;
    }
    all.append(&mut more());
    all
}
fn more() -> Vec<Route> {
    if on() {
        routes![show]
    } else {
        routes![]
    }
}
fn main() {
    rocket::build().mount("/api", routes());
}
""",
)


@pytest.mark.parametrize("title", APPLICATIONS)
def test_each_row_has_its_served_path_its_handler_and_its_guards(title, tmp_path):
    rows, files = APPLICATIONS[title]
    assert table(tmp_path, files) == sorted(rows)


@pytest.mark.parametrize("title", APPLICATIONS)
def test_windows_line_ends_change_nothing(title, tmp_path):
    rows, files = APPLICATIONS[title]
    saved = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
    assert table(tmp_path, saved) == sorted(rows)


@pytest.mark.parametrize("title", APPLICATIONS)
def test_a_file_that_is_cut_off_anywhere_gives_a_table(title, tmp_path):
    _, files = APPLICATIONS[title]
    cut = {f"{end}/{p}": text[:end] for p, text in files.items() for end in range(1, len(text), 11)}
    assert table(tmp_path, files | cut)


@pytest.mark.parametrize(
    ("title", "guard", "dropped"),
    [
        ("django", "login_required", ["/a/", "/b/<id>/", "/api/notes/"]),
        ("express", "auth|strict", ["/v1/book", "/v1/late"]),
        ("express", "strict", []),
        ("flask", "login_required", ["/shop/orders", "/items", "/items"]),
        ("asp.net", "Authoriz", ["/Items/{id}", "/Items/{id}", "/Items/Move", "/v2/me"]),
        ("rails", "export|:log$", []),
        ("axum", "authorize", ["/books"]),
    ],
)
def test_without_drops_only_the_rows_that_surely_have_the_guard(title, guard, dropped, tmp_path):
    rows, files = APPLICATIONS[title]
    kept = table(tmp_path, files, (guard,))
    assert sorted(row.split()[1] for row in rows if row not in kept) == sorted(dropped)


EXPRESS = 'const app = require("express")();\nfunction h(req, res) {}\n'
FASTAPI = "from fastapi import FastAPI\napp = FastAPI(dependencies=[Depends(guard)])\n"
ROUTED = "from django.urls import path\nfrom rest_framework.views import APIView\n"
REST = 'R = {"DEFAULT_PERMISSION_CLASSES": ["guard"]}\n' + ROUTED
GET = "    def get(self):\n        pass\n"
GIN = 'package a\nimport "github.com/gin-gonic/gin"\nfunc h() {}\nfunc main() {\n\tr := gin.New()\n'
LARAVEL = "<?php\nclass C {\n    function index() {}\n}\nRoute::middleware('guard')->group(function () {\n"
# In each, /open is served with no guard, though one is near.
OPEN = {
    "a mounted application": ("py", FASTAPI + 'sub = FastAPI()\napp.mount("", sub)\n@sub.get("/open")\ndef f():\n    pass\n'),
    "a plain route": ("py", FASTAPI + 'def f():\n    pass\napp.add_route("/open", f)\n'),
    "computed permissions": ("py", f'{REST}class V(APIView):\n{GET}    def get_permissions(self):\n        pass\nurlpatterns = [path("open", V.as_view())]\n'),
    "replaced permissions": ("py", f'{REST}class V(APIView):\n{GET}urlpatterns = [path("open", V.as_view(permission_classes=[]))]\n'),
    "read only": ("py", f'{ROUTED}class V(APIView):\n    permission_classes = [guardOrReadOnly]\n{GET}urlpatterns = [path("open", V.as_view())]\n'),
    "a late mixin": ("py", f'{ROUTED}class V(APIView, guardMixin):\n{GET}urlpatterns = [path("open", V.as_view())]\n'),
    "a hook by path": ("py", 'import flask\napp = flask.Flask("a")\n@app.before_request\ndef guard():\n    return request.path\n@app.get("/open")\ndef f():\n    pass\n'),
    "a string": ("js", EXPRESS + 'app.get("/open", (req, res) => res.render("guard/page"));\n'),
    "exceptions": ("js", EXPRESS + 'app.use(guard.unless({ path: ["/open"] }));\napp.get("/open", h);\n'),
    "no braces": ("js", EXPRESS + 'if (on)\n  app.use(guard);\napp.get("/open", h);\n'),
    "open brackets": ("js", EXPRESS + 'app.get("/open", (a, b) => { f(\napp.get("/shut", (a, b) => { guard(\n'),
    "a ternary": ("js", EXPRESS + 'app.get("/open", on ? guard : pass, h);\n'),
    "metadata": ("ts", '@Controller()\n@UseGuards(guard)\nclass A {\n  @IsPublic()\n  @Get("open")\n  f() {}\n}\n'),
    "a reused variable": ("go", GIN + '\tg := r.Group("/a")\n\tg.Use(guard)\n\tg = r.Group("/")\n\tg.GET("/open", h)\n}\n'),
    "lifted for an action": ("php", LARAVEL + "Route::resource('open', C::class)->only('index')->withoutMiddlewareFor('index', 'guard');\n});\n"),
    "lifted by class": ("php", LARAVEL + "Route::get('open', [C::class, 'index'])->withoutMiddleware(Guarding::class);\n});\n"),
    "compiled out": ("cs", 'class AController\n{\n#if !DEBUG\n    [guard]\n#endif\n    [HttpGet("/open")]\n    public void F() { }\n}\n'),
}  # fmt: skip
# In each, /shut has a guard.
SHUT = {
    "all": ("js", EXPRESS + 'function guard(a, b, next) { next(); }\napp.all("/*", guard);\napp.get("/shut", h);\n'),
    "any order": ("go", GIN.replace("gin-gonic/gin", "labstack/echo").replace("gin.", "echo.") + '\tr.GET("/shut", h)\n\tr.Use(guard)\n}\n'),
    "nested": ("py", 'from fastapi import FastAPI\napp = FastAPI()\ndef me(u=Depends(guard)):\n    pass\n@app.get("/shut")\ndef f(u=Depends(me)):\n    pass\n'),
    "a named check": ("js", EXPRESS + 'app.get("/shut", (req) => {\n  checkRole(req, "guard");\n});\n'),
}  # fmt: skip


@pytest.mark.parametrize("title", OPEN)
def test_an_open_route_is_never_taken_for_guarded(title, tmp_path):
    ending, code = OPEN[title]
    rows = table(tmp_path, {f"a.{ending}": code}, ("guard",))
    assert {row.removeprefix("? ").split()[1] for row in rows} == {"/open"}


@pytest.mark.parametrize("title", SHUT)
def test_a_guarded_route_is_left_out(title, tmp_path):
    ending, code = SHUT[title]
    assert "/shut" in table(tmp_path / "all", {f"a.{ending}": code})[0]
    assert table(tmp_path / "open", {f"a.{ending}": code}, ("guard",)) == []


def test_calls_under_an_alias_count_once_among_a_functions_first_callers(tmp_path):
    app = "from flask import Flask\napp = Flask(__name__)\n"
    aliased = app + "from shared import register as mount\nmount(app, '/same')\n"
    files = {f"m{n:03}.py": "# register\n" if n % 5 else aliased for n in range(120)} | {
        "shared.py": "from flask import Flask\ndef view():\n    pass\n"
        "def register(app, prefix):\n    app.add_url_rule(prefix + '/x', view_func=view)\n",
        "z.py": app + "from shared import register\nregister(app, '/admin')\n",
    }
    assert {row.split()[1] for row in table(tmp_path, files)} == {"/same/x", "/admin/x"}
