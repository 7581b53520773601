package io.github.verbs4j.junit;

import io.github.verbs4j.Context;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.VerbsException;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The device that a run of tests is configured to use, and whether it could be opened as the run began. */
final class DeviceChoice {
    private static final String IF_NO_DEVICE = "verbs4j.ifNoDevice";

    private final Optional<String> name;
    private final IfNoDevice configured;
    private final Optional<String> whyAbsent;

    DeviceChoice(ExtensionContext run) {
        name = given(run.getConfigurationParameter("verbs4j.device"))
                .or(() -> given(Optional.ofNullable(System.getenv("VERBS4J_DEVICE"))));
        configured = given(run.getConfigurationParameter(IF_NO_DEVICE))
                .map(DeviceChoice::parse)
                .orElse(name.isPresent() ? IfNoDevice.FAIL : IfNoDevice.SKIP);
        whyAbsent = probe();
    }

    Context open() {
        return name.map(Verbs::open).orElseGet(Verbs::open);
    }

    /** The reason, if there is no device and a test that asks for {@code wanted} is to have this {@code outcome}. */
    Optional<String> reasonTo(IfNoDevice outcome, IfNoDevice wanted) {
        return (wanted == IfNoDevice.AS_CONFIGURED ? configured : wanted) == outcome ? whyAbsent : Optional.empty();
    }

    private Optional<String> probe() {
        try {
            open().close();
            return Optional.empty();
        } catch (VerbsException e) {
            return Optional.of("This test needs an RDMA device. " + e.getMessage());
        }
    }

    private static Optional<String> given(Optional<String> setting) {
        return setting.map(String::strip).filter(Predicate.not(String::isEmpty));
    }

    private static IfNoDevice parse(String setting) {
        return switch (setting.toLowerCase(Locale.ROOT)) {
            case "skip" -> IfNoDevice.SKIP;
            case "fail" -> IfNoDevice.FAIL;
            default ->
                throw new ExtensionConfigurationException(IF_NO_DEVICE + " is skip or fail, not '" + setting + "'");
        };
    }
}
