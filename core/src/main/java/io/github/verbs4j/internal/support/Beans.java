package io.github.verbs4j.internal.support;

import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Registers the library's MXBeans, unless {@code verbs4j.jmx} is false or the JVM has no {@code java.management}. */
public final class Beans {
    private Beans() {}

    /** A failure is logged. The first use of JMX in a JVM takes about a tenth of a second. */
    public static void publish(String type, Object bean) {
        if (areWanted()) {
            Registration.addToPlatform(type, bean);
        }
    }

    public static boolean areWanted() {
        return Boolean.parseBoolean(System.getProperty("verbs4j.jmx", "true").strip())
                && ModuleLayer.boot().findModule("java.management").isPresent();
    }

    /** A class of its own, which is loaded only where JMX is. */
    public static final class Registration {
        private Registration() {}

        static void addToPlatform(String type, Object bean) {
            try {
                add(ManagementFactory.getPlatformMBeanServer(), type, bean);
            } catch (RuntimeException | LinkageError failure) {
                Background.report("Starting JMX", failure);
            }
        }

        /** Each class loader that has the library has counters of its own, so a name may be taken. */
        public static void add(MBeanServer server, String type, Object bean) {
            String name = "io.github.verbs4j:type=" + type;
            for (int copy = 1; ; copy++) {
                try {
                    server.registerMBean(bean, new ObjectName(copy == 1 ? name : name + ",copy=" + copy));
                    return;
                } catch (InstanceAlreadyExistsException taken) {
                    // The next number may be free.
                } catch (JMException | RuntimeException failure) {
                    Background.report("Registering the MXBean " + name, failure);
                    return;
                }
            }
        }
    }
}
