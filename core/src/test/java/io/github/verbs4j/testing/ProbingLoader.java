package io.github.verbs4j.testing;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs the main of the class that its first argument names, with a {@link Probe} in the library's classes at each
 * method's entry, each allocation, and each call to the JDK or to the bindings. The bindings themselves get none: an
 * error between a native function's return and its caller would lose the result whatever the caller did.
 */
final class ProbingLoader extends ClassLoader {
    private static final String OURS = "io.github.verbs4j.";
    private static final ClassDesc PROBE = ClassDesc.of(Probe.class.getName());
    private static final MethodTypeDesc REACHED = MethodTypeDesc.of(ConstantDescs.CD_void, ConstantDescs.CD_String);

    /** An enum's {@code values} is called by the JDK, which would swallow the error and leave an EnumMap broken. */
    private static final Set<String> UNPROBED = Set.of("<clinit>", "values");

    /** A class of each module that gets probes, if it is on the class path. */
    private static final List<String> PROBED = List.of(
            "io/github/verbs4j/Verbs",
            "io/github/verbs4j/rss/RssGroup",
            "io/github/verbs4j/stream/RdmaChannel",
            "io/github/verbs4j/netty/Rdma",
            "io/github/verbs4j/blocks/BlockClient");

    private final List<String> probedPlaces = PROBED.stream()
            .map(ProbingLoader::place)
            .filter(place -> !place.isEmpty())
            .toList();
    private final ClassFile classFile = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(
            ClassHierarchyResolver.ofResourceParsing(getSystemClassLoader()).cached(ConcurrentHashMap::new)));

    public static void main(String[] arguments) throws Throwable {
        Method main = new ProbingLoader().loadClass(arguments[0]).getMethod("main", String[].class);
        main.setAccessible(true);
        try {
            main.invoke(null, (Object) Arrays.copyOfRange(arguments, 1, arguments.length));
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(OURS)) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String path = name.replace('.', '/');
        try (InputStream in = getSystemResourceAsStream(path + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = isProbed(path) ? withProbes(classFile.parse(in.readAllBytes())) : in.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    /** The folder or jar that a class is in, or nothing. */
    private static String place(String path) {
        String url = String.valueOf(getSystemResource(path + ".class"));
        return url.substring(0, Math.max(0, url.lastIndexOf(path)));
    }

    private boolean isProbed(String path) {
        return path.startsWith(OURS.replace('.', '/')) && probedPlaces.contains(place(path));
    }

    private byte[] withProbes(ClassModel type) {
        return classFile.transformClass(type, (builder, element) -> {
            if (element instanceof MethodModel method
                    && !UNPROBED.contains(method.methodName().stringValue())) {
                String name = type.thisClass().asInternalName().substring(OURS.length()) + "." + method.methodName();
                builder.transformMethod(method, MethodTransform.transformingCode(new Inserter(name)));
            } else {
                builder.with(element);
            }
        });
    }

    private static String simpleName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private final class Inserter implements CodeTransform {
        private final String method;
        private int line;

        Inserter(String method) {
            this.method = method;
        }

        @Override
        public void atStart(CodeBuilder code) {
            probe(code, Probe.CALL + method);
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            String here = "in " + method + ":" + line;
            switch (element) {
                case LineNumber number -> line = number.line();
                case NewObjectInstruction _, NewPrimitiveArrayInstruction _, NewReferenceArrayInstruction _ ->
                    probe(code, Probe.ALLOCATION + here);
                // Only a lambda that captures is allocated.
                case InvokeDynamicInstruction call
                when call.typeSymbol().parameterCount() > 0 -> probe(code, Probe.ALLOCATION + here);
                case InvokeInstruction call
                when !isProbed(call.owner().asInternalName()) ->
                    probe(
                            code,
                            Probe.CALL + simpleName(call.owner().asInternalName()) + "." + call.name() + " " + here);
                default -> {}
            }
            code.with(element);
        }

        private static void probe(CodeBuilder code, String site) {
            code.loadConstant(site).invokestatic(PROBE, "reached", REACHED);
        }
    }
}
