package io.github.verbs4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

class ApiTest {
    @TempDir
    Path scratch;

    @Test
    void apiIsAsRecorded() throws Exception {
        Api api = Baseline.current(Rig.root());
        List<String> recorded = Files.readAllLines(Rig.root().resolve(Baseline.FILE));
        assertThat(api.breaks(recorded)).as("changes that break users").isEmpty();
        List<String> added = new ArrayList<>(api.lines());
        added.removeAll(recorded);
        assertThat(added).as("additions, which scripts/record-api records").isEmpty();
    }

    @Test
    void apiNamesNothingThatIsNotExported() throws Exception {
        assertThat(Baseline.current(Rig.root()).lines())
                .isNotEmpty()
                .noneMatch(line -> line.matches(".*\\b(internal|bindings)\\..*"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            class A { public void f() {} } | class A { void f() {} } | - A: non-final void f()
            class A { public void f() {} } | class A { public final void f() {} } | - A: non-final void f()
            class A {} | final class A {} | - A: can be extended
            class A {} | abstract class A {} | - A: is a class
            class A {} | class A { public A() throws Exception {} } | - A: new()
            class A implements Cloneable {} | class A {} | - A: is a Cloneable
            interface A {} | interface A { void f(); } | + A: needs f()
            interface A {} | interface A extends Runnable {} | + A: needs run()
            interface A { default void f() {} } | interface A { void f(); } | + A: needs f()
            interface A { Class<Long> f(); } | interface A { Class<Byte> f(); } | Class<Long> f()
            interface A { int N = 1; } | interface A { int N = 2; } | - A: static int N = 1
            enum A { X, Y } | enum A { X } | - A: static A Y
            record A(int x) {} | record A(int x, int y) {} | - A: new(int)
            @interface A {} | @interface A { int x(); } | + A: needs x()
            class A extends B {} class B { public int x; } | class A extends B {} class B {} | int x
            """)
    void breaksAreFound(String before, String after, String expected) throws Exception {
        assertThat(describe(after).breaks(describe(before).lines())).anyMatch(line -> line.endsWith(expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            final class A {} | class A { public void f() {} }
            interface A {} | interface A { default void f() {} }
            enum A { X } | enum A { X, Y }
            @interface A {} | @interface A { int x() default 1; }
            abstract class A { A() {} } | abstract class A { A() {} public abstract void f(); }
            """)
    void additionsAreNoBreaks(String before, String after) throws Exception {
        List<String> recorded = describe(before).lines();
        Api api = describe(after);
        assertThat(api.breaks(recorded)).isEmpty();
        assertThat(api.lines()).hasSizeGreaterThan(recorded.size());
    }

    @Test
    void aFlagThatGoesOrIsNewlyRequiredIsABreak() {
        List<String> recorded = describe(tool -> tool.addOption(
                        OptionSpec.builder("-s", "--size").type(int.class).build()))
                .lines();
        Api changed = describe(tool -> tool.addOption(
                OptionSpec.builder("--size").type(int.class).required(true).build()));
        assertThat(changed.breaks(recorded)).containsExactly("+ tool: needs --size", "- tool: -s VALUE");
    }

    @ParameterizedTest
    @CsvSource({
        "Give --gone., '## Unreleased\\n## 1.0\\n--gone goes.', false",
        "Give --gone., '## Unreleased\\n--gone goes.\\n## 1.0', true",
        "Give --gone-too., '', true"
    })
    void aBreakIsRecordedOnlyIfTheManualNeverShowedItOrTheChangelogExplainsIt(
            String manual, String changelog, boolean recorded) throws IOException {
        Path file = Files.writeString(scratch.resolve("api.txt"), "tool: --gone\n");
        assertThat(Baseline.rewrite(file, describe(_ -> {}), new Promise(manual, changelog.translateEscapes())))
                .isEqualTo(recorded ? List.of() : List.of("- tool: --gone"));
        assertThat(file).hasContent(recorded ? "tool: is a command" : "tool: --gone");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            - cm.CmOptions: cm.CmOptions withBacklog(int) | withBacklog
            - address.Mtu: static address.Mtu MTU_256 | MTU_256
            - address.QueuePairAddress$Builder: new(int) | Builder
            - stream.RdmaChannel: is a java.nio.channels.ByteChannel | RdmaChannel
            + event.EventQueue: needs wake() | EventQueue
            - verbs4j fetch: -d VALUE | -d
            + verbs4j capture: needs --write | capture
            """)
    void aBreakIsKnownByWhatAProgramWouldHaveWritten(String change, String name) {
        assertThat(Promise.nameIn(change)).isEqualTo(name);
    }

    private static Api describe(Consumer<CommandSpec> flags) {
        CommandSpec tool = CommandSpec.create().name("tool");
        flags.accept(tool);
        Api api = new Api();
        CommandApi.add(tool, api);
        return api;
    }

    private Api describe(String source) throws Exception {
        Path folder = Files.createTempDirectory(scratch, "api");
        Path file = Files.writeString(folder.resolve("A.java"), "public " + source);
        assertThat(ToolProvider.findFirst("javac")
                        .orElseThrow()
                        .run(System.out, System.err, "-proc:none", "-cp", folder.toString(), file.toString()))
                .isZero();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            Api api = new Api();
            JavaApi.addType(loader.loadClass("A"), api);
            return api;
        }
    }
}
