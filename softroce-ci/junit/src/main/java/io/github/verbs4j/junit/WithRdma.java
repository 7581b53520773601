package io.github.verbs4j.junit;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.cm.ConnectionManager;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a test, or a class of them, as needing an RDMA device, and tags it {@code rdma}. It may then take parameters of
 * the types {@link Context}, {@link ProtectionDomain}, {@link ConnectionManager} and {@link ConnectedPair}. With
 * {@code verbs4j-stream} it may take {@code RdmaChannel}s, of which each two are a client's and a server's end of one
 * stream. With {@code verbs4j-blocks} it may take {@code BlockServer}s, and {@code BlockClient}s of the first of them.
 *
 * <p>Each test has a context of its own, so tests can run in parallel. It shares that context, and all else that it is
 * lent, with its {@code @BeforeEach} and {@code @AfterEach} methods, and with the constructor of an instance that is
 * made for it alone. {@code @BeforeAll} and {@code @AfterAll} methods share another, which lasts as long as their class
 * does.
 *
 * <p>The device is the one named by the configuration parameter {@code verbs4j.device}, or else by the environment
 * variable {@code VERBS4J_DEVICE}, or else the first with an active port. JUnit takes configuration parameters from
 * system properties and from {@code junit-platform.properties}.
 *
 * <p>Of several annotations, the one nearest to a test applies whole: its method's, its class's, then an enclosing
 * class's.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Tag("rdma")
@ExtendWith({RdmaExtension.class, OpeningWatch.class})
public @interface WithRdma {
    /** What becomes of the test if the device is absent or cannot be opened. */
    IfNoDevice ifNoDevice() default IfNoDevice.AS_CONFIGURED;

    /**
     * Whether a test that would pass fails if it leaves open something that it made from what it was lent: a resource,
     * a subscription, a listener or a connection. If not, the leaks are published as the report entry
     * {@code verbs4j.leaks}. They are closed either way.
     *
     * <p>A context or a connection manager that a test opens on its own thread may be shared with later tests. It is
     * reported only if it is still open when the test's class ends, as a leak of that class, and is left open.
     */
    boolean failOnLeak() default true;
}
