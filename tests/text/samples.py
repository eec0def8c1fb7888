"""For each language, a sample and its definitions as "kind symbol start_line line end_line"."""

SAMPLES = {}


def sample(language, text, expected):
    SAMPLES[language] = (
        text.removeprefix("\n"),
        [entry.strip() for entry in expected.strip().splitlines()],
    )


sample(
    "py",
    '''
LIMIT = {
    "a": 1,
}
@register(
    "api",
)
class Api(Base):
    """Raises a
class of errors.
"""
    RETRIES = 3
    async def erase(
        self,
    ) -> None:
        LOCAL = [
1]
        def inner(): pass
        return inner
    # A comment.
''',
    """
    variable LIMIT 1 1 3
    class Api 4 7 18
    variable Api.RETRIES 11 11 11
    function Api.erase 12 12 18
    function Api.erase.inner 17 17 17
    """,
)
sample(
    "js",
    """
const PATTERN = /[{"]/g
export const View = ({ a }) => (
  <p>Don't {a}</p>
)
exports.load = function (x) {
  const local = `${x.map(y => `}`)}`
}
app.post(
  '/y',
  auth,
  async function (req, res) {
    function check() {}
  }
)
class A { run() { return 1 } }
const api = {
  async get(id) {
    if (id) {}
  },
  put: id => id,
}
app.get("/x", (req, res) => {
})
""",
    """
    variable PATTERN 1 1 1
    function View 2 2 4
    function load 5 5 7
    handler app.post("/y") 8 8 13
    function check 12 12 12
    class A 15 15 15
    function A.run 15 15 15
    variable api 16 16 21
    function get 17 17 19
    function put 20 20 20
    handler app.get("/x") 22 22 23
    """,
)
sample(
    "ts",
    """
interface Store<T> {
  onChange: (value: T) => void
  get(key: string): T
}
@Component({
  selector: 'a',
})
export abstract class Page<T extends { id: 1 }> extends Base implements A, B {
  private save = async (x: T): Promise<void> => {
  }
  abstract draw(): void;
  size<U>(a: U): { width: number } {
    return measure(a)
  }
}
export type Id =
  | string
  | number
namespace N {
  export function f(): Promise<{ a: 1 }>
  {
  }
}
""",
    """
    interface Store 1 1 4
    function Store.get 3 3 3
    class Page 5 8 15
    function Page.save 9 9 10
    function Page.draw 11 11 11
    function Page.size 12 12 14
    type Id 16 16 18
    function f 20 20 22
    """,
)
sample(
    "go",
    """
const (
	Limit = 3
)
type Store interface {
	Get(key string) interface{}
}
type Server[T any] struct{ a T }
func (s *Server[T]) handle(x int) interface{} {
	var local = `}`
	mux.HandleFunc("/x", func(w W, r *R) {
	})
}
func Map[T any](
	xs []T,
) (T, error) { return '}' }
""",
    """
    variable Limit 2 2 2
    interface Store 4 4 6
    function Store.Get 5 5 5
    struct Server 7 7 7
    function Server.handle 8 8 12
    handler mux.HandleFunc("/x") 10 10 11
    function Map 13 13 15
    """,
)
sample(
    "java",
    """
public class Api<T> {
  static final int LIMIT =
      compute(3);
  @Route(
      path = "/x")
  public <U> Map<U, List<T>> erase(int[] a)
      throws IOException
  {
    app.get("/x", ctx -> {
    });
    return new Base() {
      void run() {}
    };
  }
  Api() {}
  enum Mode {
    ON(1) {
    },
    OFF(2);
    abstract int size();
  }
}
""",
    """
    class Api 1 1 22
    variable Api.LIMIT 2 2 3
    function Api.erase 4 6 14
    handler app.get("/x") 9 9 10
    function Api.erase.run 12 12 12
    function Api.Api 15 15 15
    enum Api.Mode 16 16 21
    function Api.Mode.size 20 20 20
    """,
)
sample(
    "kotlin",
    """
const val LIMIT = 3
data class User(
    val name: String,
) : Base("x") {
    fun greet() =
        "${join("}")}"
            .trim()
    companion object {
        const val MAX = 1
    }
}
fun interface Check { fun `is ok`(): Boolean }
@Suppress("x")
suspend fun <T> Route.api(x: T) where T : Any {
    val local = 1
    get("/x") {
    }
}
""",
    """
    variable LIMIT 1 1 1
    class User 2 2 11
    function User.greet 5 5 7
    variable User.MAX 9 9 9
    interface Check 12 12 12
    function Check.is ok 12 12 12
    function api 13 14 18
    handler get("/x") 16 16 17
    """,
)
sample(
    "csharp",
    """
namespace Shop;
[Route("x")]
public sealed class Api : Base
{
    const string Path = @"c:\\";
    public int Count { get; set; }
    public Api(int a) : base(a) { }
    public async Task<(int, int)> Erase<T>(T a)
        where T : new()
    {
        int Twice(int x) => 2 * x;
        app.MapGet("/x", () => {
        });
    }
    (int a, int b) Pair() =>
        Make(1);
    public static Api operator +(Api a, Api b) => a;
}
public record Point(int X);
""",
    """
    class Api 2 3 18
    variable Api.Path 5 5 5
    function Api.Api 7 7 7
    function Api.Erase 8 8 14
    function Api.Erase.Twice 11 11 11
    handler app.MapGet("/x") 12 12 13
    function Api.Pair 15 15 16
    function Api.operator + 17 17 17
    class Point 19 19 19
    """,
)
sample(
    "rust",
    """
pub const LIMIT: [u8; 1] = [b'{'];
#[derive(Debug)]
pub struct Api<'a>(&'a str);
impl<'a, T: Fn() -> u8> Store<T> for Api<'a>
where
    T: Send,
{
    pub(crate) async fn erase(&'a self) -> impl Iterator<Item = u8> {
        r#"}"#
    }
}
trait Store<T> { fn get(&self); }
macro_rules! twice {
    () => {};
}
""",
    """
    variable LIMIT 1 1 1
    struct Api 2 3 3
    impl Api 4 4 11
    function Api.erase 8 8 10
    trait Store 12 12 12
    function Store.get 12 12 12
    macro twice 13 13 15
    """,
)
sample(
    "ruby",
    """
module Shop
  class Api < Base
    LIMIT = 3
    def self.valid?(x)
      run(<<~SQL, "#{x["a"]}")
def fake
      SQL
    rescue Error
      nil
    end
    def size = 1
    def name=(x); end
    get "/x" do
    end
  end
end
""",
    """
    module Shop 1 1 16
    class Shop.Api 2 2 15
    variable Shop.Api.LIMIT 3 3 3
    function Shop.Api.valid? 4 4 10
    function Shop.Api.size 11 11 11
    function Shop.Api.name= 12 12 12
    handler get("/x") 13 13 14
    """,
)
sample(
    "php",
    """
<p>Don't {</p>
<?php
#[Route('/x')]
final class Api extends Base
{
    public const LIMIT = 3;
    abstract protected function size(): ?int;
    public static function &erase($a = [])
    {
        ?> } <?php
    }
}
Route::get('/x', function () use ($a) {
});
""",
    """
    class Api 3 4 12
    variable Api.LIMIT 6 6 6
    function Api.size 7 7 7
    function Api.erase 8 8 11
    handler Route::get("/x") 13 13 14
    """,
)
sample(
    "c",
    """
#define OPEN(x) \\
  do {
static const int limit = 3;
typedef struct {
  int (*run)(void);
} job_t;
int declared(void);
static struct job *
find(const char *name)
{
#ifdef A
  if (a) {
#else
  if (b) {
#endif
    list_for_each(a, b) {
    }
  }
}
int old(a, b)
  int a;
  char *b;
{
}
""",
    """
    macro OPEN 1 1 2
    variable limit 3 3 3
    struct job_t 4 6 6
    function find 8 9 19
    function old 20 20 24
    """,
)
sample(
    "cpp",
    """
namespace shop {
template <typename T>
class EXPORT Api : public Base<T> {
 public:
  explicit Api(int a)
      : a_{a},
        b_(1'000) {
  }
  void declared() const;
  virtual int size() const = 0;
  bool operator==(const Api& other) const { return R"(})"; }
};
template <typename T>
auto Api<T>::erase(std::vector<int> a) noexcept -> int {
}
Api::~Api() {}
}
""",
    """
    class Api 2 3 12
    function Api.Api 5 5 8
    function Api.size 10 10 10
    function Api.operator== 11 11 11
    function Api.erase 13 14 15
    function Api.~Api 16 16 16
    """,
)
sample(
    "swift",
    """
protocol Store {
    func get(_ key: String) async throws -> Int
}
extension Api: Store {
    static let limit = 3
    @discardableResult
    public class func erase<T>(_ a: T) -> String
        where T.A == Int
    {
        app.get("x") { req in
            "\\(f("}"))"
        }
    }
    init?(a: Int) {}
}
""",
    """
    interface Store 1 1 3
    function Store.get 2 2 2
    impl Api 4 4 15
    variable Api.limit 5 5 5
    function Api.erase 6 7 13
    handler app.get("x") 10 10 12
    function Api.init 14 14 14
    """,
)
sample(
    "elixir",
    '''
defmodule Shop.Api do
  @doc """
  def fake do
  """
  def valid?(
    x
  ) do
    ?"
  end
  defp size(x),
    do: ~r/"/
  get "/x" do
  end
end
''',
    """
    module Shop.Api 1 1 14
    function Shop.Api.valid? 5 5 9
    function Shop.Api.size 10 10 11
    handler get("/x") 12 12 13
    """,
)
sample(
    "solidity",
    """
abstract contract Vault is Base {
    uint256 public constant LIMIT = 3;
    constructor(address a) Base(a) {}
    modifier onlyOwner() { _; }
    function size() external view virtual returns (uint256);
    receive() external payable {
    }
}
""",
    """
    contract Vault 1 1 8
    variable Vault.LIMIT 2 2 2
    function Vault.constructor 3 3 3
    function Vault.onlyOwner 4 4 4
    function Vault.size 5 5 5
    function Vault.receive 6 6 7
    """,
)
sample(
    "sh",
    """
LIMIT=${#x}
usage()
{
  cat <<EOF
Don't
}
EOF
}
function clean-up { rm "$(dirname "$0")"; }
""",
    """
    variable LIMIT 1 1 1
    function usage 2 2 8
    function clean-up 9 9 9
    """,
)
sample("lua", "local function M.run(a)\n  -- function no()\nend\n", "function M.run 1 1 3")
sample("scala", "object A {\n  def f(x: Int) =\n    x\n}\n", "class A 1 1 4\nfunction A.f 2 2 3")
sample("dart", "Future<void> main() async {\n}\n", "function main 1 1 2")
sample("groovy", "def run(a) {\n  a\n}\n", "function run 1 1 3")
sample("perl", "sub run {\n  $#a;\n}\n", "function run 1 1 3")
sample("zig", "pub fn run() void {\n}\n", "function run 1 1 2")
sample("vue", "<p>Don't</p>\n<script>\nfunction f() {\n}\n</script>\n", "function f 3 3 4")
sample("sql", "CREATE PROCEDURE a.run()\nBEGIN\n  SELECT 1;\nEND;\n", "function run 1 1 4")

CASES = {}


def case(title, language, text, expected):
    lines = [entry.strip() for entry in expected.strip().splitlines()]
    CASES[title] = (language, text.removeprefix("\n"), lines)


case(
    "chained routes",
    "js",
    """
router.route('/c')
  .get((req, res) => {
  })
  .put(controller.update)
  .post(requireAuth, (req, res) => {
  });
router
  .route(PATH)
  .delete(
    guard('a'),
    wrap(async function (req, res) {
    }),
  )
""",
    """
    handler router.route('/c').get 2 2 3
    handler router.route('/c').post 5 5 6
    handler router.route(PATH).delete 9 9 12
    """,
)
case(
    "paths that are not plain strings",
    "js",
    """
app.get(PATHS.user, auth, (req, res) => {
})
app.post(`${base}/a`, async (req, res) => {
})
app.all(/^[a(]+$/, function (req, res) {
})
app.use(['/a', '/b'], (req, res) => res.end())
app.put(base + '/a', (req, res, next) => {
}, (req, res) => {
})
app.use((error, req, res, next) => {
})
db.get(sql, (err, row) => {})
Promise.all(items.map(async item => {}))
client.post(url, items.map(item => item.id))
""",
    """
    handler app.get(PATHS.user) 1 1 2
    handler app.post("${base}/a") 3 3 4
    handler app.all(/^[a(]+$/) 5 5 6
    handler app.use(['/a', '/b']) 7 7 7
    handler app.put(base + '/a') 8 8 10
    handler app.use 11 11 12
    """,
)
case(
    "options objects",
    "js",
    """
app.get('/a', { preHandler: auth, handler: async (req) => {
} })
app.route({
  url: '/b',
  preHandler: auth,
  handler: async (req) => {
  },
})
server.route([
  { path: '/c', handler: (req) => {
  } },
])
""",
    """
    handler app.get("/a") 1 1 2
    handler app.route("/b") 3 3 8
    function handler 10 10 11
    """,
)
case(
    "wrapped functions",
    "ts",
    """
export const POST = withLog(async (req) => {
  const total = items.map(x => x.size)
  const timer = debounce(() => {})
});
const Input = React.forwardRef<A, B>((props, ref) => {
})
exports.f = asyncHandler(async (req, res) => {
})
export const PUT: Route = withRole('a')(withLog(async (req): Promise<R> => {
}))
const names = items.map(x => x.name)
const app = express()
run(() => {})
class Api {
  erase = wrap(() => {
  })
}
module.exports = {
  list: procedure.input(A).query(async ({ input }) => {
  }),
  size: measure(x => x),
}
function mount() {
  const show = wrap((req, res) => {
  })
}
""",
    """
    handler POST 1 1 4
    handler Input 5 5 6
    handler f 7 7 8
    handler PUT 9 9 10
    variable names 11 11 11
    variable app 12 12 12
    class Api 14 14 17
    handler erase 15 15 16
    handler list 19 19 20
    function mount 23 23 26
    handler show 24 24 25
    """,
)
case(
    "unnamed exports",
    "js",
    """
export default async function (req, res) {
}
export default (req) => {
}
module.exports = function (req)
{
}
export default withAuth(async req => {
})
export default function named() {}
export default function* steps() {}
export default connect(state)(View)
""",
    """
    handler default 1 1 2
    handler default 3 3 4
    handler module.exports 5 5 7
    handler default 8 8 9
    function named 10 10 10
    function steps 11 11 11
    """,
)
case(
    "C# properties",
    "csharp",
    """
class A
{
    public int Stored { get; private set; } = 1;
    [Key]
    public List<int> Items
    {
        get { return items; }
        set { items = value; }
    }
    public string this[int i] { get => all[i]; }
    int IList.Count =>
        all.Length;
    void F() { var b = new B { C = 1 }; }
}
""",
    """
    class A 1 1 14
    property A.Items 4 5 9
    property A.this 10 10 10
    property A.Count 11 11 12
    function A.F 13 13 13
    """,
)
case(
    "Kotlin properties",
    "kotlin",
    """
class A {
    val stored = get("a")
    var name: String? = null
        get() = field
        set(value) {
            field = value
        }
    var count = 0
        private set
    val size get() = 1
}
val List<A>.last: A
    get() {
    }
""",
    """
    class A 1 1 11
    property A.name 3 3 7
    property A.size 10 10 10
    property last 12 12 14
    """,
)
case(
    "Swift properties",
    "swift",
    """
protocol P {
    var size: Int { get set }
}
struct A {
    var stored: Int = 1
    var body: some View {
        Text("a")
    }
    var count = 0 {
        didSet { save() }
    }
}
""",
    """
    interface P 1 1 3
    struct A 4 4 12
    property A.body 6 6 8
    property A.count 9 9 11
    """,
)

case(
    "types with attributes",
    "cpp",
    """
class __declspec(dllexport) Hose {
  void spray() {}
};
struct alignas(16) Cell { int a; };
struct __attribute__((packed)) Frame
{
};
union __attribute__ ((aligned(8))) [[deprecated]] API __packed Word final : Base {};
enum class __attribute__((flag_enum)) Mode : int { A };
__declspec(align(16)) struct Wide {};
typedef struct __attribute__((packed)) { int a; } Packet;
struct __queue { int a; };
struct alignas(16) Cell cell;
class __declspec(dllexport) Later;
struct __queue make(void) {}
""",
    """
    class Hose 1 1 3
    function Hose.spray 2 2 2
    struct Cell 4 4 4
    struct Frame 5 5 7
    struct Word 8 8 8
    enum Mode 9 9 9
    struct Wide 10 10 10
    struct Packet 11 11 11
    struct __queue 12 12 12
    function make 15 15 15
    """,
)
case(
    "derived state in a store",
    "ts",
    """
export function useCart() {
  const items = ref([])
  const shown = computed(() =>
    items.value.filter((item) => item.on),
  )
  const total: ComputedRef<number> = computed<number>(sum)
  const name = Vue.computed({
    get() { return 1 },
  })
  const width = computedStyle(() => 1)
}
""",
    """
    function useCart 1 1 11
    handler shown 3 3 5
    handler total 6 6 6
    handler name 7 7 9
    function useCart.get 8 8 8
    """,
)
