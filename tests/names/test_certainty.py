"""What `refs` makes of each use. In the samples, a line's last comment says what it must be.

R is resolved, P possible, I an import and M a mention. Any other line must be left out.
"""

import re

import pytest

from semchan.names.references import ReferenceRequest, find_references
from tests.support.indexes import workspace_of
from tests.support.repos import Repo

CASES = {}


def case(title, name, text):
    parts = re.split(r"(?m)^== (\S+)\n", text.lstrip("\n"))
    CASES[title] = name, dict(zip(parts[1::2], parts[2::2], strict=True))


case(
    "python imports",
    "guard.vet",
    """
== pkg/__init__.py
from .guard import vet as screen  # I
== pkg/guard.py
def vet(url):
    return url
== pkg/other.py
def vet(x):
    return vet(x)
== a.py
from pkg.guard import vet as _vet  # I
from pkg import guard, other, screen  # I
import pkg.guard
import pkg.guard as g
import subprocess

def f(thing):
    _vet(1)  # R
    screen(1)  # R
    guard.vet(1)  # R
    pkg.guard.vet(1)  # R
    g.vet(1)  # R
    other.vet(1)
    subprocess.vet(1)
    thing.vet(1)  # P
    run(c, vet=True)  # M
    print("vet")  # M
    return f"{guard.vet(1)}"  # R

def shadowed(vet):
    return vet(1)
== b.py
from pkg.guard import *
from missing.place import nothing
hooks = [vet]  # R
def late():
    from pkg.other import vet
    vet(1)
== Makefile
all:
	go vet .  # M
""",
)
case(
    "python receivers",
    "Store.save",
    """
== store.py
class Base:
    def save(self):
        pass

class Store(Base):
    def save(self):
        super().save()

    def again(self):
        self.save()  # R

class Cache(Store):
    def flush(self):
        self.save()  # R
        super().save()  # R

class Form:
    def save(self):
        self.save()

def open_store() -> "Store | None":
    pass
== use.py
from typing import Optional
from store import Base, Cache, Form, Store, open_store

class Service:
    def __init__(self, store: Store):
        self.store = store
        self.form = Form()

    def run(self, a: Optional[Store], b: Base, c, all: list[Store]):
        self.store.save()  # R
        self.form.save()
        a.save()  # R
        b.save()  # P
        c.save()  # P
        Base().save()
        open_store().save()  # R
        for each in all:
            each.save()  # R
        with Cache() as cache:
            cache.save()  # R
        either = Form()
        if c:
            either = Store()
        either.save()  # P
""",
)
case(
    "javascript exports",
    "impl.js:wipe",
    """
== impl.js
export function wipe() {}
== other.js
export function wipe() {}
== index.js
export { wipe as purge } from "./impl";  // I
export * from "./impl";
== a.js
import { purge, wipe } from "./index.js";  // I
import * as all from "./impl";
import * as other from "./other";
import fs from "node:fs";
function f(thing) {
  purge();  // R
  wipe();  // R
  all.wipe();  // R
  other.wipe();
  fs.wipe();
  thing.wipe();  // P
  list.map((wipe) => wipe());
  on("x", wipe);  // R
  return { wipe: true };  // M
}
== b.vue
<template><a @click="purge">x</a></template> <!-- P -->
<script setup>
import { purge } from "./index";  // I
</script>
""",
)
case(
    "default exports",
    "seal",
    """
== lib/crypto.ts
export default function seal(text: string) {}
== a.ts
import lock from "@/lib/crypto";  // I
lock("a");  // R
== b.ts
function lock() {}
lock();
""",
)
case(
    "commonjs",
    "jobs.js:run",
    """
== jobs.js
function run() {}
module.exports = { run, start: run };  // R
== a.js
const jobs = require("./jobs");
const { run: go } = require("./jobs");  // I
const cp = require("child_process");
jobs.run();  // R
jobs.start();  // R
go();  // R
cp.run();
require("./jobs").run();  // R
""",
)
case(
    "typescript receivers",
    "Users.find",
    """
== users.ts
export interface Finder {
  find(id: string): void;
}
export class Users implements Finder {
  find(id: string) {}
}
export class Posts {
  find(id: string) {}
}
export async function users(): Promise<Users> {}
== a.ts
import { Finder, Posts, Users, users } from "./users";
class Api {
  private posts = new Posts();
  constructor(private readonly users: Users, private finder: Finder) {}
  async show(ids: string[], any: any) {
    this.users.find("a");  // R
    this.users?.find("a");  // R
    this.posts.find("a");
    this.finder.find("a");  // P
    ids.find((id) => id);
    any.find("a");  // P
    (any as Users).find("a");  // R
    (await users()).find("a");  // R
  }
}
""",
)
case(
    "go",
    "Project.CanWrite",
    """
== go.mod
module example.org/app
== models/project.go
package models

type Rights interface {
	CanWrite(user string) bool
}

type Project struct{}

type Task struct {
	Project *Project
}

type Shared struct {
	*Project
}

func (p *Project) CanWrite(user string) bool { return true }

func (t *Task) CanWrite(user string) bool {
	return t.Project.CanWrite(user) // R
}

func Load(id int) (p *Project, err error) { return }
== api/api.go
package api

import (
	"net/http"

	m "example.org/app/models"
)

// CanWrite is asked first. // M
func handle(r *http.Request, a, b *m.Task, rights m.Rights, shared m.Shared, all []*m.Project) {
	a.CanWrite("u")
	rights.CanWrite("u") // P
	shared.CanWrite("u") // R
	p, err := m.Load(1)
	p.CanWrite("u") // R
	if err != nil {
		p := &m.Task{}
		p.CanWrite("u")
	}
	p.CanWrite("u") // R
	for _, each := range all {
		each.CanWrite("u") // R
	}
	r.URL.CanWrite("u")
	unknown().CanWrite("u") // P
	unknown().CanWrite("u", 2)
	thing.(*m.Project).CanWrite("u") // R
}
""",
)
case(
    "java",
    "Files.read",
    """
== app/io/Source.java
package app.io;
public interface Source {
    String read(String name);
}
== app/io/Files.java
package app.io;
public class Files implements Source {
    public String read(String name) { return name; }
    void twice() {
        read("a"); // R
    }
}
== app/Main.java
package app;
import app.io.*;
import java.util.List;
class Main {
    private final Files files = new Files();
    String read(String name) { return name; }
    void run(Source source, List<Files> all, String text) {
        files.read("a"); // R
        this.files.read("a"); // R
        read("a");
        source.read("a"); // P
        text.read("a");
        all.get(0).read("a"); // R
        names.forEach(files::read); // R
        all.forEach(each -> each.read("a")); // P
        var made = new app.io.Files();
        made.read("a"); // R
        java.nio.file.Paths.read("a");
    }
}
""",
)
case(
    "kotlin",
    "Repo.load",
    """
== data/Repo.kt
package app.data
class Repo {
    fun load(id: Int) = id
}
class Other {
    fun load(id: Int) = id
}
== Main.kt
package app
import app.data.Other
import app.data.Repo as Store
class Main(private val store: Store, val other: Other) {
    fun run() {
        store.load(1) // R
        other.load(1)
        val made = Store()
        made?.load(1) // R
        all.map { it.load(1) } // P
    }
}
""",
)
case(
    "csharp",
    "Mailer.Send",
    """
== Mail/Mailer.cs
namespace App.Mail;
public interface IMailer
{
    void Send(string to);
}
public partial class Mailer : IMailer
{
    public void Send(string to) { }
}
public class Queue
{
    public void Send(string to) { }
}
== Mail/More.cs
namespace App.Mail;
public partial class Mailer
{
    void Again() => Send("a"); // R
}
== Api.cs
using App.Mail;
namespace App.Api
{
    public class Api(Queue queue)
    {
        private readonly IMailer _mailer;
        public Mailer Mailer { get; }
        void Run(string text)
        {
            _mailer.Send("a"); // P
            Mailer.Send("a"); // R
            queue.Send("a");
            text.Send("a");
            var made = new Mailer { };
            made.Send("a"); // R
        }
    }
}
""",
)
case(
    "php",
    "Users.store",
    r"""
== src/Users.php
<?php
namespace App\Repos;
trait Storing
{
    public function keep() { $this->store(); } // P
}
class Users
{
    use Storing;
    public function store() {}
    public static function make(): static {}
}
class Posts
{
    public function store() {}
}
== src/Api.php
<?php
namespace App;
use App\Repos\{Posts, Users as People};
class Api
{
    public function __construct(protected People $people, protected Posts $posts) {}
    public function run(?People $given, $any, $store)
    {
        $this->people->store(); // R
        $this->posts->store();
        $given?->store(); // R
        $any->store(); // P
        $any->store;
        People::make()->store(); // R
        (new \App\Repos\Users())->store(); // R
        $made = new Repos\Posts;
        $made->store();
        call([People::class, 'store']); // R
    }
}
""",
)
case(
    "ruby",
    "Sponge.fetch",
    """
== lib/sponge.rb
module Net2
  class Sponge
    def fetch(url)
    end

    def twice(url)
      fetch url # R
    end
  end
end
== lib/feed.rb
class Feed < Net2::Sponge
  before :fetch # P

  def pull
    fetch(1) # R
  end
end

class Cache
  def initialize
    @sponge = Net2::Sponge.new
  end

  def fetch(params)
    @sponge.fetch(1) # R
    cache = Cache.new
    cache.fetch(1)
    params.fetch(:id) # P
    ENV2.go(fetch: 1) # M
    File.fetch(1)
    fetch(2)
  end
end
""",
)
case(
    "rust",
    "Pool.get",
    """
== src/main.rs
mod db;
mod cache;
use crate::db::{Pool as Db, Source};
use std::collections::HashMap;

struct State {
    db: std::sync::Arc<Db>,
    cache: cache::Cache,
}

fn run(state: &State, map: HashMap<u8, u8>, source: &dyn Source) {
    state.db.get(1); // R
    state.cache.get(1);
    map.get(1);
    let pool = Db::open().unwrap();
    pool.get(1); // R
    db::Pool::get(&pool, 1); // R
    all.map(|each| each.get(1)); // P
    all.map(|each| each.get(1, 2, 3));
}
== src/db/mod.rs
pub trait Source {}
pub struct Pool {}
impl Pool {
    pub fn open() -> Result<Self, Error> {}
    pub fn get(&self, id: u8) {}
    fn twice(&self) {
        self.get(1); // R
    }
}
== src/cache.rs
pub struct Cache;
impl Cache {
    pub fn get(&self, id: u8) {}
}
""",
)
case(
    "cycles and missing modules",
    "c.py:work",
    """
== a.py
from b import work  # I
class A(A, B):
    def f(self):
        x = x.next
        x.work()  # P
== b.py
from a import work  # I
from .gone import work as labour  # I
labour()  # P
== c.py
def work(:
    ((( work()  # R
""",
)
case(
    "another language goes by name",
    "work",
    """
== a.c
void work(void) {}
void main(void) {
  work(); // P
}
""",
)


case(
    "a header's name in TypeScript",
    "tick",
    """
== t.ts
export function tick() {}
== a.ts
import { tick } from "./t"; // I
const ids = list.map(tick => tick());
export function g(xs) {
  for (const tick of xs) { tick(); }
  xs.map((tick) => tick());
  tick(); // R
}
function h({ onTick = tick }) {} // R
""",
)
case(
    "a header's name in Go",
    "Disk.Sync",
    """
== a.go
package a
type Disk struct{}
type TLSNet struct{}
func (d Disk) Sync() {}
func (n TLSNet) Sync() {}
func g(s Disk, xs []TLSNet, n int) {
	for _, s := range xs { s.Sync() }
	s.Sync() // R
	if s := (TLSNet{}); n > 0 {
	} else {
		s.Sync()
	}
	var cb func(s *TLSNet)
	s.Sync() // R
	switch n {
	case 1:
		s := TLSNet{}
		s.Sync()
	case 2:
		s.Sync() // R
	}
}
""",
)
case(
    "headers, overloads and anonymous classes in Java",
    "Store.save",
    """
== Store.java
class Store { void save(String s) {} }
== Sub.java
class Sub extends Store { void save(int n) {} }
== Other.java
class Other<Item extends Store> {
  Store s;
  void save(String x) {}
  void f(Other[] xs, Sub sub, Item item) {
    for (Other s : xs) { s.save("x"); }
    s.save("x"); // R
    sub.save("x"); // P
    item.save("x"); // P
    new Store() { void x() { save("x"); } }; // P
  }
}
""",
)
case(
    "Python's inner scopes",
    "load",
    """
== a.py
def load():
    pass
def view(
    load=Depends(load),  # R
):
    load()
class Form:
    load = staticmethod(load)  # R
def f(xs):
    ys = [load() for load in xs]
    xs.sort(key=lambda load: load())
    load()  # R
""",
)
case(
    "assignments in the middle of a line",
    "Store.save",
    """
== a.py
class Store:
    def save(self): pass
class Other:
    def save(self): pass
current = Other()
def change():
    global current
    current = Store()
def f(c, m: dict[Store, Other]):
    s = Other()
    if c: s = Store()
    s.save()  # P
    current.save()  # P
    for k in m:
        k.save()  # P
""",
)
case(
    "Kotlin's other receivers",
    "Repo.persist",
    """
== a.kt
class Repo {
    infix fun persist(n: Int) {}
}
class Use(val r: Repo) {
    fun persist(n: Int) {}
    fun a() {
        persist(1)
        r.apply { persist(1) } // P
        with(r) { this.persist(1) } // P
        r persist 1 // P
    }
    fun Repo.b() {
        persist(1) // P
    }
}
""",
)
case(
    "an extension beside a method",
    "Ext.Save",
    """
== a.cs
class Other {
    public void Save() {}
    void F(Other o) {
        o.Save();
        o.Save(1); // P
    }
}
static class Ext {
    public static void Save(this Other s, int n) {}
}
""",
)
case(
    "an attribute",
    "AuditAttribute",
    """
== a.cs
class AuditAttribute {}
[Audit] // P
class B {}
""",
)
case(
    "a setter",
    "User.name=",
    """
== a.rb
class User
  def name=(value)
  end
end
user.name = 1 # P
user.name == 1
""",
)
case(
    "java dispatch by the number of arguments",
    "Pipe.send",
    """
== Sink.java
interface Sink {
    void send(String text);
    void send(String text, int times);
}
== Pipe.java
abstract class Pipe implements Sink {
    public void send(String text) {}
}
== Use.java
class Use {
    void go(Sink sink) {
        sink.send("a");  // P
        sink.send("a", 2);
    }
}
""",
)

case(
    "PHP's closures and callables",
    "Keep.stash",
    """
== a.php
<?php
class Keep { function stash() {} }
class Drop { function stash() {} }
function a(Keep $x) {
    $f = fn(Drop $x) => $x->stash(); // P
    array_map([$this->k, 'stash'], []); // P
}
""",
)


def mark(use):
    return "I" if use.role == "import" else use.certainty[0].upper()


@pytest.mark.parametrize("title", CASES)
def test_each_use_has_its_certainty(title, tmp_path):
    name, files = CASES[title]
    expected = {
        (path, number, tagged[1])
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if (tagged := re.search(r"(?:#|//|<!--) ([RPIM])(?: -->)?$", line))
    }
    found = find_references(workspace_of(Repo(tmp_path, files)), ReferenceRequest(name))
    assert {(use.path, use.match.line, mark(use)) for use in found.uses} == expected


@pytest.mark.parametrize("title", CASES)
def test_a_byte_order_mark_and_windows_line_ends_change_nothing(title, tmp_path):
    name, files = CASES[title]
    saved = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
    clean, other = (
        find_references(workspace_of(Repo(tmp_path / folder, each)), ReferenceRequest(name)).uses
        for folder, each in (("clean", files), ("saved", saved))
    )
    assert [(u.path, u.match.line, mark(u)) for u in other] == [
        (u.path, u.match.line, mark(u)) for u in clean
    ]


@pytest.mark.parametrize("title", CASES)
def test_a_file_that_is_cut_off_anywhere_gives_an_answer(title, tmp_path):
    name, files = CASES[title]
    cut = {
        f"{end}/{path}": text[:end]
        for path, text in files.items()
        for end in range(1, len(text), 7)
    }
    request = ReferenceRequest(name.rpartition(":")[2], depth=3, with_namesakes=True)
    assert find_references(workspace_of(Repo(tmp_path, files | cut)), request).definitions
