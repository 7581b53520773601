package io.github.verbs4j.agent.internal.patch;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a static method that takes the place of a call in a class of the JDK.
 *
 * <p>Its first parameter is a {@code MethodHandle} for the original call. The rest are the call's receiver, if it has
 * one, and its arguments, each as its own type or, for a reference, as {@code Object}. They are also the handle's.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Redirect {
    /** Such as {@code Net.connect}. */
    String call();

    /**
     * The classes whose calls are redirected, with their packages unless that is {@code sun.nio.ch}. Each must make it.
     */
    String[] in();

    /** Whether the method has a last parameter, which the original lacks, for the {@code this} of the caller. */
    boolean withCaller() default false;
}
