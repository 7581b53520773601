package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.cm.Listener;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.MonitorInstruction;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** No class whose objects a program can get hold of locks itself, in core or in the connection manager. */
class ReachableMonitorsTest {
    @Test
    void libraryNeverLocksAnObjectThatItHandsOut() throws Exception {
        List<Class<?>> reachable = LibraryClasses.load().stream()
                .filter(ReachableMonitorsTest::isReachable)
                .toList();
        List<String> locking = new ArrayList<>();
        for (Class<?> type : reachable) {
            ClassFile.of().parse(LibraryClasses.fileOf(type)).methods().stream()
                    .filter(ReachableMonitorsTest::locksItself)
                    .forEach(method -> locking.add(type.getSimpleName() + "." + method.methodName()));
        }
        assertThat(reachable).contains(MemoryRegion.class, Listener.class);
        assertThat(locking).isEmpty();
    }

    /** Whether it is in the API, or extends or implements something that is. */
    private static boolean isReachable(Class<?> type) {
        if (type == null || !type.getName().startsWith("io.github.verbs4j.")) {
            return false;
        }
        return (Modifier.isPublic(type.getModifiers()) && !type.getName().contains(".internal."))
                || isReachable(type.getSuperclass())
                || Stream.of(type.getInterfaces()).anyMatch(ReachableMonitorsTest::isReachable);
    }

    /** javac compiles {@code synchronized (this)} to aload_0, dup, astore, monitorenter. */
    private static boolean locksItself(MethodModel method) {
        List<CodeElement> code = method.code().stream()
                .flatMap(CodeModel::elementStream)
                .filter(Instruction.class::isInstance)
                .toList();
        return method.flags().has(AccessFlag.SYNCHRONIZED)
                || (!method.flags().has(AccessFlag.STATIC)
                        && IntStream.range(3, code.size())
                                .anyMatch(i -> code.get(i) instanceof MonitorInstruction monitor
                                        && monitor.opcode() == Opcode.MONITORENTER
                                        && code.get(i - 3) instanceof LoadInstruction load
                                        && load.slot() == 0));
    }
}
