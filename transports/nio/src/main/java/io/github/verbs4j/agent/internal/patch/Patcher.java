package io.github.verbs4j.agent.internal.patch;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@link Redirect}s: all of them, or none if the JDK's classes are not as they expect. It stays registered, so
 * that the redirects outlive another agent's changes to the same classes.
 */
public final class Patcher implements ClassFileTransformer {
    static final String PACKAGE = "sun.nio.ch";

    private final List<Replacement> replacements;
    private final List<Class<?>> classes = new ArrayList<>();

    /** What a class was last rewritten from, and to. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Rewritten(byte[] before, byte[] after) {}

    private final Map<Class<?>, Rewritten> done = new ConcurrentHashMap<>();

    /** The JVM would swallow it. */
    private volatile @Nullable RuntimeException failure;

    /** The first pass only tries the rewriting out, so that a failure leaves every class as it was. */
    private volatile boolean isTrial = true;

    private Patcher(List<Replacement> replacements) throws ClassNotFoundException {
        this.replacements = replacements;
        Set<String> names = new HashSet<>();
        replacements.forEach(each -> names.addAll(each.callers()));
        for (String name : names) {
            classes.add(Class.forName(name, false, null));
        }
    }

    /**
     * Applies the redirects that these classes declare.
     *
     * @throws IllegalStateException if the JDK lacks a call, or makes one with other arguments
     */
    public static void patch(Instrumentation instrumentation, List<Class<?>> declaring)
            throws ReflectiveOperationException, UnmodifiableClassException {
        Patcher patcher = new Patcher(declaring.stream()
                .flatMap(type -> Replacement.declaredBy(type).stream())
                .toList());
        Class<?>[] classes = patcher.classes.toArray(Class<?>[]::new);
        instrumentation.addTransformer(patcher, true);
        instrumentation.retransformClasses(classes);
        RuntimeException failure = patcher.failure;
        if (failure != null) {
            instrumentation.removeTransformer(patcher);
            throw failure;
        }
        Bootstrap.install(patcher.replacements, patcher.classes, instrumentation);
        patcher.isTrial = false;
        instrumentation.retransformClasses(classes);
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> type,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (type == null || !classes.contains(type)) {
            return null;
        }
        try {
            Rewritten last = done.get(type);
            if (last == null || !Arrays.equals(last.before, bytes)) {
                last = new Rewritten(bytes, rewrite(type.getName(), bytes));
                done.put(type, last);
            }
            return isTrial ? null : last.after;
        } catch (RuntimeException thrown) {
            failure = thrown;
            return null;
        }
    }

    private byte[] rewrite(String name, byte[] bytes) {
        List<Replacement> own = replacements.stream()
                .filter(each -> each.callers().contains(name))
                .toList();
        List<Replacement> unused = new ArrayList<>(own);
        ClassDesc caller = ClassDesc.of(name);
        ClassFile files = ClassFile.of();
        byte[] rewritten = files.transformClass(
                files.parse(bytes),
                ClassTransform.transformingMethodBodies(method -> makesAny(method, own), (code, element) -> {
                    if (element instanceof InvokeInstruction call && isNamedBy(own, call)) {
                        Replacement used = redirect(code, call, own, caller);
                        unused.removeIf(each -> each.method().equals(used.method()));
                    } else {
                        code.with(element);
                    }
                }));
        if (!unused.isEmpty()) {
            throw new IllegalStateException(
                    name + " does not call " + unused.getFirst().redirect().call());
        }
        return rewritten;
    }

    /** The other methods are copied as they are, which is much quicker. */
    private static boolean makesAny(MethodModel method, List<Replacement> own) {
        for (CodeElement element : method.code().map(code -> code.elementList()).orElse(List.of())) {
            if (element instanceof InvokeInstruction call && isNamedBy(own, call)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isNamedBy(List<Replacement> own, InvokeInstruction call) {
        String name = nameOf(call);
        return own.stream().anyMatch(each -> each.redirect().call().equals(name));
    }

    private static String nameOf(InvokeInstruction call) {
        return call.owner().asSymbol().displayName() + "." + call.name().stringValue();
    }

    private Replacement redirect(CodeBuilder code, InvokeInstruction call, List<Replacement> own, ClassDesc caller) {
        DirectMethodHandleDesc original = MethodHandleDesc.ofMethod(
                call.opcode() == Opcode.INVOKESTATIC
                        ? DirectMethodHandleDesc.Kind.STATIC
                        : DirectMethodHandleDesc.Kind.VIRTUAL,
                call.owner().asSymbol(),
                call.name().stringValue(),
                call.typeSymbol());
        MethodTypeDesc type = original.invocationType();
        for (Replacement replacement : own) {
            if (replacement.redirect().call().equals(nameOf(call)) && replacement.accepts(type)) {
                if (replacement.redirect().withCaller()) {
                    code.aload(code.receiverSlot());
                    type = type.insertParameterTypes(type.parameterCount(), caller);
                }
                code.invokedynamic(DynamicCallSiteDesc.of(
                        Bootstrap.METHOD, original.methodName(), type, original, numberOf(replacement)));
                return replacement;
            }
        }
        throw new IllegalStateException(caller.displayName() + " calls " + nameOf(call) + type.displayDescriptor());
    }

    private int numberOf(Replacement replacement) {
        return replacements.stream().map(Replacement::method).toList().indexOf(replacement.method());
    }
}
