package io.github.verbs4j.agent.internal.patch;

import static java.lang.constant.ConstantDescs.CD_CallSite;
import static java.lang.constant.ConstantDescs.CD_MethodHandle;
import static java.lang.constant.ConstantDescs.CD_MethodType;
import static java.lang.constant.ConstantDescs.CD_int;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Links the {@code invokedynamic} that stands in for a redirected call. The JDK's classes cannot name ours, so their
 * bootstrap method is in a small class that is defined among them, and that calls back through a handle.
 */
final class Bootstrap {
    private static final ClassDesc BRIDGE = ClassDesc.of(Patcher.PACKAGE, "Verbs4jBootstrap");
    private static final String CALLBACK = "callback";

    /** Its arguments are the original call, and the number of the replacement. */
    static final DirectMethodHandleDesc METHOD =
            ConstantDescs.ofCallsiteBootstrap(BRIDGE, "link", CD_CallSite, CD_MethodHandle, CD_int);

    private final List<Replacement> replacements;

    private Bootstrap(List<Replacement> replacements) {
        this.replacements = replacements;
    }

    static void install(List<Replacement> replacements, List<Class<?>> callers, Instrumentation instrumentation)
            throws ReflectiveOperationException {
        Set<Module> modules = callers.stream().map(Class::getModule).collect(Collectors.toSet());
        instrumentation.redefineModule(
                Object.class.getModule(), Set.of(), Map.of(Patcher.PACKAGE, modules), Map.of(), Set.of(), Map.of());
        MethodHandles.Lookup own = MethodHandles.lookup();
        MethodHandles.Lookup jdk = MethodHandles.privateLookupIn(Class.forName(Patcher.PACKAGE + ".Net"), own);
        MethodType type = MethodType.methodType(CallSite.class, MethodType.class, MethodHandle.class, int.class);
        jdk.findStaticVarHandle(jdk.defineClass(bridge()), CALLBACK, MethodHandle.class)
                .setVolatile(own.bind(new Bootstrap(replacements), "link", type));
    }

    /**
     * Has {@code link(lookup, name, type, original, number)}, which returns {@code callback(type, original, number)}.
     */
    private static byte[] bridge() {
        MethodTypeDesc callback = MethodTypeDesc.of(CD_CallSite, CD_MethodType, CD_MethodHandle, CD_int);
        return ClassFile.of()
                .build(
                        BRIDGE,
                        bridge -> bridge.withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_FINAL)
                                .withField(CALLBACK, CD_MethodHandle, ClassFile.ACC_STATIC | ClassFile.ACC_VOLATILE)
                                .withMethodBody(
                                        METHOD.methodName(),
                                        METHOD.invocationType(),
                                        ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
                                        code -> code.getstatic(BRIDGE, CALLBACK, CD_MethodHandle)
                                                .aload(2)
                                                .aload(3)
                                                .iload(4)
                                                .invokevirtual(CD_MethodHandle, "invokeExact", callback)
                                                .areturn()));
    }

    @SuppressWarnings("UnusedMethod") // It is called through its handle.
    private CallSite link(MethodType type, MethodHandle original, int number) throws IllegalAccessException {
        return new ConstantCallSite(replacements.get(number).bind(original, type));
    }
}
