package io.github.verbs4j.agent.internal.patch;

import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;

/** A method that has a {@link Redirect}. */
record Replacement(Redirect redirect, Method method) {
    static List<Replacement> declaredBy(Class<?> type) {
        return Arrays.stream(type.getDeclaredMethods())
                .filter(method -> method.isAnnotationPresent(Redirect.class))
                .map(method -> new Replacement(method.getAnnotation(Redirect.class), method))
                .toList();
    }

    /** The full names of the classes whose calls it replaces. */
    List<String> callers() {
        return Arrays.stream(redirect.in())
                .map(name -> name.contains(".") ? name : Patcher.PACKAGE + "." + name)
                .toList();
    }

    /** The original's type as the method sees it. */
    private MethodType originalType() {
        Class<?>[] own = method.getParameterTypes();
        return MethodType.methodType(
                method.getReturnType(), Arrays.copyOfRange(own, 1, own.length - (redirect.withCaller() ? 1 : 0)));
    }

    /** {@code call} includes the receiver. */
    boolean accepts(MethodTypeDesc call) {
        MethodTypeDesc own = originalType().describeConstable().orElseThrow();
        boolean fits = own.parameterCount() == call.parameterCount()
                && own.returnType().equals(call.returnType());
        for (int i = 0; fits && i < own.parameterCount(); i++) {
            ClassDesc given = call.parameterType(i);
            fits = own.parameterType(i).equals(given)
                    || (own.parameterType(i).equals(ConstantDescs.CD_Object) && !given.isPrimitive());
        }
        return fits;
    }

    /** What a call site of this type is to run. */
    MethodHandle bind(MethodHandle original, MethodType site) throws IllegalAccessException {
        method.setAccessible(true);
        return MethodHandles.lookup()
                .unreflect(method)
                .bindTo(original.asType(originalType()))
                .asType(site);
    }
}
