package io.github.verbs4j.bindings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.UnionLayout;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Has the C compiler check every generated size, offset and constant, and those written by hand, against the installed
 * headers. A cross compiler checks the processor that is not this host's.
 */
@ParameterizedClass
@EnumSource(Platform.class)
class AbiTest {
    private static final String GENERATED = "io.github.verbs4j.bindings.generated";
    private static final Path SOURCES =
            Path.of(System.getProperty("verbs4j.root"), "bindings/src/generated/java", GENERATED.replace('.', '/'));
    private static final String HEADERS = """
            #define _GNU_SOURCE
            #include <fcntl.h>
            #include <infiniband/efadv.h>
            #include <infiniband/mlx5dv.h>
            #include <infiniband/verbs.h>
            #include <rdma/rdma_cma.h>
            #include <sys/epoll.h>
            #include <sys/eventfd.h>
            #include <sys/mman.h>
            #include <sys/resource.h>
            #define FIELD(type, name) (((type *)0)->name)
            #define FROM_END(type, name) (sizeof(type) - offsetof(type, name))
            """;

    /**
     * Later releases of rdma-core add fields to the ends of these, and take their size, or a mask of fields, from the
     * caller.
     */
    private static final Set<String> GROWING = Set.of(
            "ibv_device_attr_ex",
            "ibv_port_attr",
            "ibv_context_ops",
            "ibv_cq_ex",
            "ibv_qp_ex",
            "ibv_qp_init_attr_ex",
            "ibv_dm",
            "ibv_cq_init_attr_ex",
            "efadv_device_attr",
            "efadv_qp_init_attr",
            "mlx5dv_context",
            "mlx5dv_obj");

    @TempDir
    Path scratch;

    @Parameter
    Platform platform;

    private final List<String> claims = new ArrayList<>();

    /** Outside CI, a host may lack the cross compiler. */
    @BeforeEach
    void needsACompiler() {
        boolean installed = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, compiler())));
        assumeTrue(installed || System.getenv("CI") != null, compiler() + " is not on PATH");
    }

    @Test
    void generatedLayoutsMatchTheHeaders() throws Exception {
        try (Stream<Path> files = Files.list(SOURCES)) {
            for (Path file : files.sorted().toList()) {
                String name = file.getFileName().toString().replace(".java", "");
                if (!Character.isUpperCase(name.charAt(0))) {
                    describe(name, (GroupLayout) Class.forName(GENERATED + "." + name)
                            .getMethod("layout")
                            .invoke(null));
                }
            }
        }
        assertThat(claims).hasSizeGreaterThan(1000).contains("offsetof(struct ibv_send_wr, wr.atomic.rkey) == 64");
        assertThat(complaints()).isEmpty();
    }

    @Test
    void constantsMatchTheHeaders() throws Exception {
        for (Method constant : Class.forName(GENERATED + ".Constants").getDeclaredMethods()) {
            if (Modifier.isPublic(constant.getModifiers())) {
                claims.add("(int) " + constant.getName() + " == " + constant.invoke(null));
            }
        }
        for (Field constant : Libc.class.getFields()) {
            if (constant.getType() == int.class) {
                claims.add("(int) " + constant.getName() + " == " + constant.get(null));
            }
        }
        claims.add("sizeof(struct epoll_event) == " + platform.epollEventSize());
        claims.add("offsetof(struct epoll_event, data) == " + platform.epollDataOffset());
        claims.add("(int) EFD_NONBLOCK == O_NONBLOCK && (int) EFD_CLOEXEC == O_CLOEXEC && (int) "
                + "EPOLL_CLOEXEC == O_CLOEXEC");
        assertThat(claims).hasSizeGreaterThan(200);
        assertThat(complaints()).isEmpty();
    }

    @Test
    void sendsStartAsReceivesDo() throws Exception {
        for (String field : List.of("wr_id", "next", "sg_list", "num_sge")) {
            claims.add("offsetof(struct ibv_send_wr, %1$s) == offsetof(struct ibv_recv_wr, %1$s)".formatted(field));
        }
        assertThat(complaints()).isEmpty();
    }

    @Test
    void wrongClaimIsCaught() throws Exception {
        claims.add("sizeof(struct ibv_sge) == 17");
        assertThat(complaints()).contains("sizeof(struct ibv_sge) == 17");
    }

    private void describe(String name, GroupLayout layout) {
        boolean typedef = name.endsWith("_t");
        String type = typedef ? name : (layout instanceof UnionLayout ? "union " : "struct ") + name;
        if (name.equals("verbs_context")) {
            // It grows at the start.
            layout.memberLayouts()
                    .forEach(member -> claims.add("FROM_END(%s, %s) == %d"
                            .formatted(
                                    type,
                                    member.name().orElseThrow(),
                                    platform.size(layout)
                                            - layout.byteOffset(MemoryLayout.PathElement.groupElement(
                                                    member.name().orElseThrow())))));
            return;
        }
        // The insides of the C library's own types are not ours to use, and change.
        if (!name.startsWith("__")) {
            claims.add("sizeof(" + type + (GROWING.contains(name) ? ") >= " : ") == ") + platform.size(layout));
            if (!typedef) {
                describeMembers(type, layout, "", 0, layout);
            }
        }
    }

    private void describeMembers(String type, GroupLayout whole, String prefix, long start, GroupLayout group) {
        for (MemoryLayout member : group.memberLayouts()) {
            String name = member.name().orElse(null);
            if (name == null || name.startsWith("__")) {
                continue;
            }
            long offset = start + group.byteOffset(MemoryLayout.PathElement.groupElement(name));
            boolean anonymous = name.startsWith("$anon");
            if (!anonymous) {
                long first = platform.offset(whole, offset);
                long end = platform.offset(whole, offset + member.byteSize());
                claims.add("offsetof(%s, %s) == %d".formatted(type, prefix + name, first));
                claims.add("sizeof FIELD(%s, %s) == %d".formatted(type, prefix + name, end - first));
            }
            if (member instanceof GroupLayout inner) {
                describeMembers(type, whole, anonymous ? prefix : prefix + name + ".", offset, inner);
            }
        }
    }

    private String compiler() {
        return platform == Platform.current() ? "cc" : platform.name().toLowerCase(Locale.ROOT) + "-linux-gnu-gcc";
    }

    private String complaints() throws Exception {
        Path source = scratch.resolve("abi.c");
        Files.writeString(
                source,
                claims.stream()
                        .map(claim -> "_Static_assert(%1$s, \"%1$s\");\n".formatted(claim))
                        .collect(Collectors.joining("", HEADERS, "")));
        Process compiler = new ProcessBuilder(compiler(), "-fsyntax-only", source.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(compiler.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return compiler.waitFor() == 0 ? "" : "cc failed: " + output;
    }
}
