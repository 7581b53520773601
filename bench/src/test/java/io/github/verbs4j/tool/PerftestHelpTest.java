package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import io.github.verbs4j.tool.measure.Benchmark;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import picocli.CommandLine.Model.CommandSpec;

/** Every flag in the help of perftest's programs is one that the tool takes, or refuses with a reason. */
@EnabledOnOs(architectures = "amd64")
class PerftestHelpTest {
    private static final Pattern FLAGS = Pattern.compile("(?m)^\\s+(?:(-\\w), )?(--[\\w-]+)");

    @ParameterizedTest
    @EnumSource
    void noFlagIsUnknown(Perftest release) throws Exception {
        Set<String> seen = new TreeSet<>();
        for (Benchmark benchmark : Benchmark.values()) {
            CommandSpec command = Main.parser(benchmark.command())
                    .getSubcommands()
                    .get(benchmark.command())
                    .getCommandSpec();
            try (Program program = release.start(benchmark.command() + " --help")) {
                program.exitStatus();
                List<String> flags = FLAGS.matcher(program.output())
                        .results()
                        .flatMap(match -> Stream.of(match.group(1), match.group(2)))
                        .filter(Objects::nonNull)
                        .toList();
                seen.addAll(flags);
                flags.stream()
                        .filter(flag -> !command.optionsMap().containsKey(flag))
                        .forEach(flag -> assertThat(Invocation.of(benchmark.command() + " " + flag)
                                        .err())
                                .containsAnyOf(flag + " is not supported: ", flag + " does not apply to "));
            }
        }
        assertThat(seen).hasSizeGreaterThan(120);
    }
}
