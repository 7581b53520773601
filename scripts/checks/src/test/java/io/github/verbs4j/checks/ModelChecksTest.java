package io.github.verbs4j.checks;

import io.github.verbs4j.testing.Rig;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs each check of the mlx5 model, which installs what it needs. A failure shows its output. */
@Tag("model-checks")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ModelChecksTest {
    @ParameterizedTest
    @ValueSource(strings = {"lint", "sanitizers", "programs", "ucx", "pyverbs"})
    void theModelPasses(String check) throws Exception {
        Workshop.run(Workshop.command(Rig.root(), "softroce-ci/mlx5-model/check", check));
    }
}
