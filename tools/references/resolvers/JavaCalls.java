import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import javax.lang.model.element.*;
import javax.lang.model.type.*;
import javax.tools.ToolProvider;

/**
 * The methods under the working folder, and their calls as javac resolves them. Whatever depends
 * on a missing library is not settled.
 */
public class JavaCalls {
    record Place(Path path, long line) {
        @Override
        public String toString() {
            return "[\"" + path + "\", " + line + "]";
        }
    }

    final Path root = Path.of("").toAbsolutePath();
    final Map<Element, Place> places = new HashMap<>();
    final Map<String, List<ExecutableElement>> methods = new HashMap<>();
    final JavacTask task;
    final Trees trees;

    JavaCalls() throws IOException {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var manager = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        var paths = Files.walk(root).filter(path -> path.toString().endsWith(".java")).sorted();
        var sources = manager.getJavaFileObjectsFromPaths(paths.toList());
        var options = List.of("-proc:none", "--should-stop=ifError=FLOW");
        task = (JavacTask) compiler.getTask(null, manager, error -> {}, options, null, sources);
        trees = Trees.instance(task);
    }

    Place emit(CompilationUnitTree unit, long offset, Name name, String fields) {
        var path = root.relativize(Path.of(unit.getSourceFile().toUri()));
        long line = unit.getLineMap().getLineNumber(offset);
        System.out.printf(
                "{\"path\": \"%s\", \"line\": %d, \"name\": \"%s\", %s}%n", path, line, name, fields);
        return new Place(path, line);
    }

    void emitMethod(TreePath at, MethodTree tree, CharSequence source) {
        var unit = at.getCompilationUnit();
        if (tree.getReturnType() == null
                || !(trees.getElement(at) instanceof ExecutableElement method)) {
            return;
        }
        long afterType = trees.getSourcePositions().getEndPosition(unit, tree.getReturnType());
        Matcher name = Pattern.compile(tree.getName().toString(), Pattern.LITERAL).matcher(source);
        if (afterType < 0 || !name.find((int) afterType)) {
            return;
        }
        var owner = (TypeElement) method.getEnclosingElement();
        boolean isNested = owner.getNestingKind() == NestingKind.ANONYMOUS
                || owner.getNestingKind() == NestingKind.LOCAL;
        String symbol = isNested ? "" : owner.getSimpleName() + "." + tree.getName();
        String fields = "\"symbol\": \"" + symbol + "\"";
        places.put(method, emit(unit, name.start(), tree.getName(), fields));
        methods.computeIfAbsent(tree.getName().toString(), key -> new ArrayList<>()).add(method);
    }

    /** The receiver's type, or null for `super`, which reaches no override. */
    TypeMirror receiverOf(TreePath callee, Element declaring) {
        if (callee.getLeaf() instanceof MemberSelectTree select) {
            var receiver = select.getExpression();
            boolean isSuper = receiver.toString().matches("(.*\\.)?super");
            return isSuper ? null : trees.getTypeMirror(new TreePath(callee, receiver));
        }
        for (var at = callee; at != null; at = at.getParentPath()) {
            if (at.getLeaf() instanceof ClassTree && trees.getElement(at) instanceof TypeElement type
                    && inherits(type, declaring)) {
                return type.asType();
            }
        }
        return null;
    }

    /** Unlike Types.isSubtype, this does not take a missing class for a subtype of everything. */
    boolean inherits(Element type, Element ancestor) {
        return type.equals(ancestor) || task.getTypes().directSupertypes(type.asType()).stream()
                .anyMatch(base -> base.getKind() == TypeKind.DECLARED
                        && inherits(((DeclaredType) base).asElement(), ancestor));
    }

    void emitCall(TreePath callee) {
        if (!(trees.getElement(callee) instanceof ExecutableElement method)
                || method.getKind() != ElementKind.METHOD) {
            return;
        }
        var through = new ArrayList<Place>();
        var receiver = receiverOf(callee, method.getEnclosingElement());
        if (receiver != null && task.getTypes().erasure(receiver) instanceof DeclaredType declared) {
            for (var other : methods.getOrDefault(method.getSimpleName().toString(), List.of())) {
                var owner = (TypeElement) other.getEnclosingElement();
                if (inherits(owner, declared.asElement())
                        && task.getElements().overrides(other, method, owner)) {
                    through.add(places.get(other));
                }
            }
        }
        var targets = places.containsKey(method) ? List.of(places.get(method)) : List.of();
        var unit = callee.getCompilationUnit();
        long end = trees.getSourcePositions().getEndPosition(unit, callee.getLeaf());
        if (end > 0) {
            String fields = "\"targets\": " + targets + ", \"through\": " + through;
            emit(unit, end - 1, method.getSimpleName(), fields);
        }
    }

    void run() throws IOException {
        var units = task.parse();
        task.analyze();
        var callees = new ArrayList<TreePath>();
        for (var unit : units) {
            var source = unit.getSourceFile().getCharContent(true);
            new TreePathScanner<Void, Void>() {
                @Override
                public Void visitMethod(MethodTree tree, Void unused) {
                    emitMethod(getCurrentPath(), tree, source);
                    return super.visitMethod(tree, unused);
                }

                @Override
                public Void visitMethodInvocation(MethodInvocationTree tree, Void unused) {
                    callees.add(new TreePath(getCurrentPath(), tree.getMethodSelect()));
                    return super.visitMethodInvocation(tree, unused);
                }
            }.scan(unit, null);
        }
        callees.forEach(this::emitCall);
    }

    public static void main(String[] arguments) throws IOException {
        new JavaCalls().run();
    }
}
