package io.github.verbs4j.junit;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Verbs;
import io.github.verbs4j.internal.tracking.Roots;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * Notes the contexts and connection managers that a test's own code opens. What another extension opens, such as a
 * cached application, is not the test's to close.
 */
final class OpeningWatch implements InvocationInterceptor {
    private static final Namespace NAMESPACE = Namespace.create(OpeningWatch.class);

    static {
        // On the class path, this library can reach Roots only once Verbs has been initialised.
        Optional<String> _ = Verbs.whyUnavailable();
    }

    @Override
    public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
        return ExtensionContextScope.TEST_METHOD;
    }

    @Override
    public <T> T interceptTestClassConstructor(
            Invocation<T> call, ReflectiveInvocationContext<Constructor<T>> code, ExtensionContext test)
            throws Throwable {
        return watch(call, test);
    }

    @Override
    public <T extends @Nullable Object> T interceptTestFactoryMethod(
            Invocation<T> call, ReflectiveInvocationContext<Method> code, ExtensionContext test) throws Throwable {
        return watch(call, test);
    }

    @Override
    public void interceptDynamicTest(
            Invocation<@Nullable Void> call, DynamicTestInvocationContext code, ExtensionContext test)
            throws Throwable {
        watch(call, test);
    }

    @Override
    public void interceptBeforeAllMethod(
            Invocation<@Nullable Void> call, ReflectiveInvocationContext<Method> code, ExtensionContext test)
            throws Throwable {
        watch(call, test);
    }

    @Override
    public void interceptBeforeEachMethod(
            Invocation<@Nullable Void> call, ReflectiveInvocationContext<Method> code, ExtensionContext test)
            throws Throwable {
        watch(call, test);
    }

    @Override
    public void interceptTestMethod(
            Invocation<@Nullable Void> call, ReflectiveInvocationContext<Method> code, ExtensionContext test)
            throws Throwable {
        watch(call, test);
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<@Nullable Void> call, ReflectiveInvocationContext<Method> code, ExtensionContext test)
            throws Throwable {
        watch(call, test);
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<@Nullable Void> call, ReflectiveInvocationContext<Method> code, ExtensionContext test)
            throws Throwable {
        watch(call, test);
    }

    @Override
    public void interceptAfterAllMethod(
            Invocation<@Nullable Void> call, ReflectiveInvocationContext<Method> code, ExtensionContext test)
            throws Throwable {
        watch(call, test);
    }

    private static <T extends @Nullable Object> T watch(Invocation<T> call, ExtensionContext test) throws Throwable {
        ExtensionContext testClass = outermostClass(test);
        Openings openings = requireNonNull(testClass
                .getStore(NAMESPACE)
                .getOrComputeIfAbsent(Openings.class, _ -> new Openings(testClass), Openings.class));
        Consumer<Roots.Root> former = Roots.watch(root -> openings.add(root, test));
        try {
            return call.proceed();
        } finally {
            Roots.watch(former);
        }
    }

    private static ExtensionContext outermostClass(ExtensionContext test) {
        return test.getParent()
                .filter(parent -> parent.getTestClass().isPresent())
                .map(OpeningWatch::outermostClass)
                .orElse(test);
    }
}
