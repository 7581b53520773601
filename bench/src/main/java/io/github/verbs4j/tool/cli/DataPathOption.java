package io.github.verbs4j.tool.cli;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that chooses how requests reach the device. */
public final class DataPathOption {
    private enum Choice {
        AUTO,
        VERBS,
        DIRECT
    }

    @Option(
            names = "--data-path",
            paramLabel = "PATH",
            description = "verbs; direct, straight to an mlx5 adapter's rings; or auto, for direct where there is one "
                    + "(default: verbs).")
    private @Nullable Choice choice;

    public boolean insistsOnDirect() {
        return choice == Choice.DIRECT;
    }

    /** The path to insist on; nothing without the flag, which leaves it to the property {@code verbs4j.dataPath}. */
    public Optional<DataPath> on(Context context) {
        if (choice == null || choice == Choice.VERBS) {
            return Optional.ofNullable(choice).map(_ -> DataPath.VERBS);
        }
        Optional<String> obstacle = DataPath.DIRECT.whyUnavailable(context);
        if (obstacle.isPresent() && insistsOnDirect()) {
            throw new Failure(obstacle.get() + " Use --data-path auto or verbs.");
        }
        return Optional.of(obstacle.isPresent() ? DataPath.VERBS : DataPath.DIRECT);
    }
}
