package io.github.verbs4j.junit;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.cm.ConnectionManager;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/** What {@link WithRdma} does. */
final class RdmaExtension implements ExecutionCondition, BeforeEachCallback, ParameterResolver {
    private static final Namespace NAMESPACE = Namespace.create(RdmaExtension.class);

    /** By the name of the type, since the transports are optional. */
    private static final Map<String, Lease.Maker> MAKERS = Map.ofEntries(
            Map.entry(Context.class.getName(), (lease, _) -> lease.context()),
            Map.entry(ProtectionDomain.class.getName(), (lease, _) -> lease.domain()),
            Map.entry(ConnectionManager.class.getName(), (lease, _) -> lease.manager()),
            Map.entry(ConnectedPair.class.getName(), (lease, _) -> new ConnectedPair(lease)),
            Map.entry("io.github.verbs4j.stream.RdmaChannel", (lease, index) -> LentStreams.end(lease, index)),
            Map.entry("io.github.verbs4j.blocks.BlockServer", (lease, _) -> LentBlocks.server(lease)),
            Map.entry("io.github.verbs4j.blocks.BlockClient", (lease, _) -> LentBlocks.client(lease)));

    @Override
    public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
        return ExtensionContextScope.TEST_METHOD;
    }

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext test) {
        return device(test)
                .reasonTo(IfNoDevice.SKIP, settings(test).ifNoDevice())
                .map(ConditionEvaluationResult::disabled)
                .orElse(ConditionEvaluationResult.enabled("It has a device, or is to fail without one"));
    }

    @Override
    public void beforeEach(ExtensionContext test) {
        requireDevice(test);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext test) {
        return MAKERS.containsKey(parameter.getParameter().getType().getName());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext test) {
        requireDevice(test);
        // A store falls back on its parent's, and the key keeps a test from getting its class's lease.
        Lease lease = requireNonNull(test.getStore(NAMESPACE)
                .getOrComputeIfAbsent(
                        test.getUniqueId(),
                        _ -> new Lease(device(test)::open, leaks -> report(leaks, test)),
                        Lease.class));
        Class<?> type = parameter.getParameter().getType();
        Class<?>[] types = parameter.getDeclaringExecutable().getParameterTypes();
        int index = (int) Arrays.stream(types, 0, parameter.getIndex())
                .filter(type::equals)
                .count();
        try {
            return lease.lend(type, index, requireNonNull(MAKERS.get(type.getName())));
        } catch (Exception e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new ParameterResolutionException(
                    "A " + type.getSimpleName() + " could not be made on " + lease.context() + ": " + e.getMessage(),
                    e);
        }
    }

    private static void requireDevice(ExtensionContext test) {
        device(test).reasonTo(IfNoDevice.FAIL, settings(test).ifNoDevice()).ifPresent(reason -> {
            throw new AssertionError(reason);
        });
    }

    private static void report(List<String> leaks, ExtensionContext test) {
        if (Leaks.matter(test)) {
            Leaks.report(leaks, Leaks.fail(test), test);
        }
    }

    private static DeviceChoice device(ExtensionContext test) {
        ExtensionContext run = test.getRoot();
        return requireNonNull(run.getStore(NAMESPACE)
                .getOrComputeIfAbsent(DeviceChoice.class, _ -> new DeviceChoice(run), DeviceChoice.class));
    }

    static WithRdma settings(ExtensionContext test) {
        return AnnotationSupport.findAnnotation(test.getElement(), WithRdma.class)
                .orElseGet(() -> settings(test.getParent().orElseThrow()));
    }
}
