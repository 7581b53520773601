package io.github.verbs4j.agent;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.JarURLConnection;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import org.jspecify.annotations.Nullable;

/**
 * Starts the agent, whose classes lie in a folder of its jar, where the class path does not reach them. So they meet no
 * other version of verbs4j or SLF4J. They form a module, and that alone is given native access and the JDK's internals.
 */
public final class Agent {
    private static final String FOLDER = "verbs4j-agent/";
    private static final String MODULE = "io.github.verbs4j.agent";

    private static volatile Predicate<SocketChannel> onRdma = _ -> false;

    private Agent() {}

    /** Whether the agent has put the channel on RDMA. {@code verbs4j-netty} calls it by reflection. */
    public static boolean isOnRdma(SocketChannel channel) {
        return onRdma.test(channel);
    }

    /** The JVM calls it, with what follows the {@code =} in {@code -javaagent}. */
    @SuppressWarnings("unchecked")
    public static void premain(@Nullable String options, Instrumentation instrumentation)
            throws IOException, ReflectiveOperationException {
        URL folder = Objects.requireNonNull(ClassLoader.getSystemResource(FOLDER), FOLDER);
        ClassLoader loader =
                new URLClassLoader("verbs4j-agent", new URL[] {folder}, ClassLoader.getPlatformClassLoader());
        Configuration configuration = ModuleLayer.boot()
                .configuration()
                .resolve(new OneModule(describe(folder)), ModuleFinder.of(), List.of(MODULE));
        ModuleLayer.boot().defineModules(configuration, _ -> loader);
        onRdma = (Predicate<SocketChannel>) loader.loadClass(MODULE + ".internal.Installer")
                .getMethod("install", String.class, Instrumentation.class)
                .invoke(null, Objects.requireNonNullElse(options, ""), instrumentation);
    }

    private static ModuleDescriptor describe(URL folder) throws IOException {
        Set<String> packages = new HashSet<>();
        for (JarEntry entry : ((JarURLConnection) folder.openConnection())
                .getJarFile().stream().toList()) {
            String name = entry.getName();
            if (name.startsWith(FOLDER) && name.endsWith(".class")) {
                packages.add(
                        name.substring(FOLDER.length(), name.lastIndexOf('/')).replace('/', '.'));
            }
        }
        return ModuleDescriptor.newAutomaticModule(MODULE)
                .packages(packages)
                .provides("org.slf4j.spi.SLF4JServiceProvider", List.of("org.slf4j.jul.JULServiceProvider"))
                .build();
    }

    /** A module that is its own finder. Its class loader reads the jar by itself, so it needs no reader. */
    private static final class OneModule extends ModuleReference implements ModuleFinder {
        OneModule(ModuleDescriptor descriptor) {
            super(descriptor, null);
        }

        @Override
        public ModuleReader open() {
            throw new UnsupportedOperationException();
        }

        @Override
        public Optional<ModuleReference> find(String name) {
            return name.equals(MODULE) ? Optional.of(this) : Optional.empty();
        }

        @Override
        public Set<ModuleReference> findAll() {
            return Set.of(this);
        }
    }
}
