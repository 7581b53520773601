package io.github.verbs4j.bindings;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.lang.foreign.AddressLayout;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.type.TypeKind;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Calls go through a few untyped handles, for the sake of start-up. This finds each call of rdma-core in the source,
 * and holds its name, arguments and result to the descriptor that jextract made from the headers.
 */
class SignatureTest {
    private static final String GENERATED = "io.github.verbs4j.bindings.generated.";
    private static final Path MODULE = Path.of(System.getProperty("verbs4j.root", ".."), "bindings");
    private static final Pattern EXPORTED = Pattern.compile("(\\w+)\\.function\\(\"(\\w+)\"\\)");
    private static final Pattern MEMBER = Pattern.compile("(\\w+)\\.(\\w+)\\$offset\\(\\)");

    /** {@code ibv_wr_flush} is newer than the headers. */
    private static final Pattern NOT_GENERATED = Pattern.compile(".*\\(flushSlot\\)");

    /** What the callers of each method of {@link FastPath} give it. */
    private static final Map<String, List<String>> FAST_PATH = Map.of(
            "post",
            List.of(
                    "ibv_context_ops.post_send",
                    "ibv_context_ops.post_recv",
                    "ibv_context_ops.post_srq_recv",
                    "ibv_wq.post_recv"),
            "poll",
            List.of("ibv_context_ops.poll_cq"),
            "requestNotification",
            List.of("ibv_context_ops.req_notify_cq"),
            "startPoll",
            List.of("ibv_cq_ex.start_poll"),
            "onCurrent",
            List.of(
                    "ibv_cq_ex.next_poll",
                    "ibv_cq_ex.end_poll",
                    "ibv_cq_ex.read_byte_len",
                    "ibv_cq_ex.read_completion_ts"));

    private static final List<Call> CALLS = new ArrayList<>();

    private record Argument(String text, boolean isLong) {
        boolean fits(MemoryLayout parameter) {
            if (parameter instanceof AddressLayout) {
                return text.equals("0") || (isLong && !text.contains("byteSize"));
            }
            return !text.endsWith(".address()") && (!isLong || parameter.byteSize() == Long.BYTES);
        }
    }

    /**
     * {@code how} is the method of {@link NativeCall}, or {@code call} for a handle whose spare registers get zeros.
     */
    private record Call(String function, FunctionDescriptor descriptor, String how, List<Argument> arguments) {
        @Override
        public String toString() {
            return function;
        }
    }

    private static final class Finder extends TreePathScanner<Void, Void> {
        private final Trees trees;

        /** What each variable was last given, as text. */
        private final Map<String, String> values = new HashMap<>();

        private String method;

        Finder(Trees trees) {
            this.trees = trees;
        }

        @Override
        public Void visitMethod(MethodTree tree, Void unused) {
            method = tree.getName().toString();
            return super.visitMethod(tree, unused);
        }

        @Override
        public Void visitVariable(VariableTree tree, Void unused) {
            if (tree.getInitializer() != null) {
                values.put(tree.getName().toString(), tree.getInitializer().toString());
            }
            return super.visitVariable(tree, unused);
        }

        @Override
        public Void visitAssignment(AssignmentTree tree, Void unused) {
            values.put(tree.getVariable().toString(), tree.getExpression().toString());
            return super.visitAssignment(tree, unused);
        }

        @Override
        public Void visitMethodInvocation(MethodInvocationTree tree, Void unused) {
            var callee = trees.getElement(new TreePath(getCurrentPath(), tree.getMethodSelect()));
            String how = callee.getSimpleName().toString();
            String owner = callee.getEnclosingElement().getSimpleName().toString();
            boolean isNative = owner.equals("NativeCall") ? !how.equals("rethrow") : how.equals("call");
            if (isNative && !method.equals("call")) {
                note(how, tree.getArguments());
            }
            return super.visitMethodInvocation(tree, unused);
        }

        private void note(String how, List<? extends ExpressionTree> given) {
            List<Argument> arguments = new ArrayList<>();
            for (ExpressionTree each : given.subList(1, given.size())) {
                TypeKind type = trees.getTypeMirror(new TreePath(getCurrentPath(), each))
                        .getKind();
                arguments.add(new Argument(each.toString(), type == TypeKind.LONG));
            }
            if (how.equals("outPointer")) {
                arguments.add(1, new Argument("out", true));
            }
            String target = values.getOrDefault(
                    given.getFirst().toString(), given.getFirst().toString());
            Matcher exported = EXPORTED.matcher(target);
            Matcher member = MEMBER.matcher(target);
            if (exported.find()) {
                String name = exported.group(2);
                String library = "Lib" + exported.group(1).toLowerCase(Locale.ROOT);
                CALLS.add(new Call(name, descriptor(library, name + "$descriptor"), how, arguments));
            } else if (!NOT_GENERATED.matcher(target).matches()) {
                List<String> members =
                        member.find() ? List.of(member.group(1) + "." + member.group(2)) : FAST_PATH.get(method);
                assertThat(members).as("what %s calls", method).isNotNull();
                members.forEach(name ->
                        CALLS.add(new Call(name, descriptor(name.replace('.', '$'), "descriptor"), how, arguments)));
            }
        }
    }

    private static FunctionDescriptor descriptor(String generatedClass, String accessor) {
        try {
            return (FunctionDescriptor) Class.forName(GENERATED + generatedClass)
                    .getMethod(accessor)
                    .invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError("jextract has made no " + generatedClass + "." + accessor, e);
        }
    }

    @BeforeAll
    static void findCalls() throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);
                Stream<Path> sources = Files.list(MODULE.resolve("src/main/java/io/github/verbs4j/bindings"))) {
            List<String> options = List.of("-proc:none", "-cp", System.getProperty("java.class.path"));
            JavacTask task = (JavacTask) javac.getTask(
                    null, files, _ -> {}, options, null, files.getJavaFileObjectsFromPaths(sources.toList()));
            Iterable<? extends CompilationUnitTree> units = task.parse();
            task.analyze();
            for (CompilationUnitTree unit : units) {
                if (!unit.getSourceFile().getName().matches(".*/(NativeCall|Libc|Platform)\\.java")) {
                    new Finder(Trees.instance(task)).scan(unit, null);
                }
            }
        }
    }

    static List<Call> calls() {
        return CALLS;
    }

    @ParameterizedTest
    @MethodSource("calls")
    void callMatchesItsDeclaration(Call call) {
        List<MemoryLayout> parameters = call.descriptor.argumentLayouts();
        assertThat(call.arguments).hasSizeGreaterThanOrEqualTo(parameters.size());
        for (int at = 0; at < parameters.size(); at++) {
            assertThat(call.arguments.get(at).fits(parameters.get(at)))
                    .as("%s as %s", call.arguments.get(at), parameters.get(at))
                    .isTrue();
        }
        assertThat(call.arguments.subList(parameters.size(), call.arguments.size()))
                .as("spare arguments")
                .allMatch(spare -> Set.of("call", "outPointer").contains(call.how) && spare.text.equals("0"));
        if (!Set.of("call", "unchecked").contains(call.how)) {
            MemoryLayout result = call.descriptor.returnLayout().orElseThrow();
            assertThat(result instanceof AddressLayout).as("returns a pointer").isEqualTo(call.how.equals("pointer"));
            assertThat(result.byteSize()).isEqualTo(call.how.equals("pointer") ? Long.BYTES : Integer.BYTES);
        }
    }

    @Test
    void everyGeneratedFunctionIsCalled() throws IOException {
        List<String> generated = Files.readAllLines(MODULE.resolve("includes.txt")).stream()
                .filter(line -> line.startsWith("function "))
                .flatMap(line -> Stream.of(line.split(" ")).skip(1))
                .toList();
        assertThat(generated).hasSizeGreaterThan(50);
        assertThat(CALLS).extracting(Call::function).containsAll(generated);
    }
}
