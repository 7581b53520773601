package io.github.verbs4j.checks;

import static java.lang.reflect.Modifier.isAbstract;
import static java.lang.reflect.Modifier.isFinal;
import static java.lang.reflect.Modifier.isProtected;
import static java.lang.reflect.Modifier.isPublic;
import static java.lang.reflect.Modifier.isStatic;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.TypeVariable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;

/** Describes what modules and types offer to their users. They must be on the class path. */
final class JavaApi {
    private JavaApi() {}

    static void addModule(Path classes, Api api) throws IOException, ReflectiveOperationException {
        ModuleReference module = ModuleFinder.of(classes).findAll().iterator().next();
        String subject = "module " + module.descriptor().name();
        Set<String> exported = module.descriptor().exports().stream()
                .filter(export -> !export.isQualified())
                .map(ModuleDescriptor.Exports::source)
                .collect(Collectors.toSet());
        exported.forEach(name -> api.add(subject, "exports " + name));
        module.descriptor().requires().stream()
                .filter(required -> required.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE))
                .forEach(required -> api.add(subject, "requires transitive " + required.name()));
        try (ModuleReader reader = module.open();
                Stream<String> files = reader.list()) {
            for (String file :
                    files.filter(name -> name.matches("[^-]+\\.class")).toList()) {
                String name = file.replaceFirst("\\.class$", "").replace('/', '.');
                Class<?> type = Class.forName(name, false, JavaApi.class.getClassLoader());
                if (exported.contains(type.getPackageName()) && isVisible(type)) {
                    addType(type, api);
                }
            }
        }
    }

    static void addType(Class<?> type, Api api) throws IllegalAccessException {
        String subject = shorten(type.getName());
        boolean open = isExtensible(type);
        api.add(subject, "is " + kind(type) + shorten(parameters(type.getTypeParameters())));
        if (open) {
            api.add(subject, "can be extended");
        }
        for (Annotation meta : type.getAnnotations()) {
            if (type.isAnnotation() && !(meta instanceof ExtendWith)) {
                api.add(subject, "is marked " + shorten(meta.toString()));
            }
        }
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            if (isVisible(constructor, open)) {
                api.add(subject, shorten(modifiers(constructor, false) + signature(constructor, "new")));
            }
        }
        for (Class<?> owner : lineage(type).toList()) {
            for (AnnotatedType parent : parents(owner)) {
                if (isVisible(raw(parent))) {
                    api.add(subject, "is a " + shorten(parent.toString()));
                }
            }
            // What a hidden supertype declares has no other place to be recorded.
            boolean own = owner.equals(type) || !isVisible(owner);
            for (String fact : members(owner, open)) {
                if (own) {
                    api.add(subject, fact);
                } else {
                    api.inherit(subject, fact);
                }
            }
        }
        for (Method method : demands(type, open)) {
            api.add(subject, Api.DEMAND + shorten(signature(method, method.getName())));
        }
    }

    private static List<String> members(Class<?> owner, boolean open) throws IllegalAccessException {
        List<String> facts = new ArrayList<>();
        for (Field field : owner.getDeclaredFields()) {
            if (isVisible(field, open)) {
                facts.add(modifiers(field, !isFinal(field.getModifiers())) + field.getAnnotatedType() + " "
                        + field.getName() + constant(field));
            }
        }
        for (Method method : owner.getDeclaredMethods()) {
            if (isVisible(method, open)) {
                boolean overridable = open && !isFinal(method.getModifiers()) && !isStatic(method.getModifiers());
                Object fallback = method.getDefaultValue();
                facts.add(modifiers(method, overridable) + method.getAnnotatedReturnType() + " "
                        + signature(method, method.getName()) + (fallback == null ? "" : " default " + fallback));
            }
        }
        return facts.stream().map(JavaApi::shorten).toList();
    }

    /** The methods that a user's subtype must implement, or the elements that a use of an annotation must give. */
    private static List<Method> demands(Class<?> type, boolean open) {
        if (type.isAnnotation()) {
            return Stream.of(type.getDeclaredMethods())
                    .filter(element -> element.getDefaultValue() == null)
                    .toList();
        }
        return Stream.concat(Stream.of(type.getMethods()), Stream.of(type.getDeclaredMethods()))
                .filter(method -> open && isAbstract(method.getModifiers()))
                .toList();
    }

    /** The compiler copies a constant's value into its users. */
    private static String constant(Field field) throws IllegalAccessException {
        boolean copied = isStatic(field.getModifiers())
                && isFinal(field.getModifiers())
                && (field.getType().isPrimitive() || field.getType() == String.class);
        return copied && field.trySetAccessible() ? " = " + field.get(null) : "";
    }

    private static String modifiers(Member member, boolean replaceable) {
        return (isProtected(member.getModifiers()) ? "protected " : "")
                + (isStatic(member.getModifiers()) ? "static " : "")
                + (replaceable ? "non-final " : "");
    }

    private static String signature(Executable code, String name) {
        String parameters = list(code.getAnnotatedParameterTypes(), ", ");
        String thrown = list(code.getAnnotatedExceptionTypes(), ", ");
        return name + parameters(code.getTypeParameters()) + "("
                + (code.isVarArgs() ? parameters.replaceFirst("\\[]$", "...") : parameters) + ")"
                + (thrown.isEmpty() ? "" : " throws " + thrown);
    }

    private static String parameters(TypeVariable<?>[] variables) {
        return variables.length == 0
                ? ""
                : Stream.of(variables)
                        .map(variable -> variable + " extends " + list(variable.getAnnotatedBounds(), " & "))
                        .collect(joining(", ", "<", ">"));
    }

    private static String list(Object[] items, String separator) {
        return Arrays.stream(items).map(Object::toString).collect(joining(separator));
    }

    private static String kind(Class<?> type) {
        if (type.isInterface()) {
            return type.isAnnotation() ? "an annotation" : "an interface";
        }
        return isAbstract(type.getModifiers()) && isExtensible(type) ? "an abstract class" : "a class";
    }

    /** The type and its supertypes, short of the JDK's. */
    private static Stream<Class<?>> lineage(Class<?> type) {
        return Stream.concat(
                Stream.of(type),
                parents(type).stream()
                        .map(JavaApi::raw)
                        .filter(parent -> !parent.getName().startsWith("java."))
                        .flatMap(JavaApi::lineage));
    }

    private static List<AnnotatedType> parents(Class<?> type) {
        return Stream.concat(Stream.ofNullable(type.getAnnotatedSuperclass()), Stream.of(type.getAnnotatedInterfaces()))
                .filter(parent -> parent.getType() != Object.class)
                .toList();
    }

    private static Class<?> raw(AnnotatedType type) {
        return (Class<?>) (type.getType() instanceof ParameterizedType generic ? generic.getRawType() : type.getType());
    }

    private static boolean isExtensible(Class<?> type) {
        return !isFinal(type.getModifiers())
                && !type.isSealed()
                && !type.isAnnotation()
                && (type.isInterface()
                        || Stream.of(type.getDeclaredConstructors()).anyMatch(made -> isVisible(made, true)));
    }

    private static boolean isVisible(Class<?> type) {
        Class<?> outer = type.getDeclaringClass();
        return (isPublic(type.getModifiers()) || isProtected(type.getModifiers()))
                && (outer == null || isVisible(outer));
    }

    private static boolean isVisible(Member member, boolean toSubclasses) {
        int modifiers = member.getModifiers();
        return !member.isSynthetic() && (isPublic(modifiers) || (toSubclasses && isProtected(modifiers)));
    }

    private static String shorten(String text) {
        return text.replace("@org.jspecify.annotations.Nullable()", "@Nullable")
                .replaceAll("io\\.github\\.verbs4j\\.|java\\.lang\\.(annotation\\.)?(?=[A-Z])", "");
    }
}
