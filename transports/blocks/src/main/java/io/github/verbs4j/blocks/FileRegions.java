package io.github.verbs4j.blocks;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.OnDemandOperation;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.error.VerbsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.EnumSet;
import java.util.Set;

/** Registers the files that are exported. */
final class FileRegions {
    private FileRegions() {}

    static long sizeOf(Path file) {
        try {
            BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
            if (!found.isRegularFile()) {
                throw new IllegalArgumentException(file + " is not a regular file");
            }
            return found.size();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot export " + file + ": " + e, e);
        }
    }

    /** Pinned pages never stall a fetch, so paging is only for what the kernel will not pin. */
    static MemoryRegion map(ProtectionDomain domain, Path file, long offset, long length, Set<Access> rights) {
        try {
            return domain.map(file, offset, length, rights.toArray(Access[]::new));
        } catch (VerbsException unpinned) {
            Set<OnDemandOperation> paged = domain.context().attributes().rcOnDemandOperations();
            if (!paged.contains(OnDemandOperation.READ)
                    || (rights.contains(Access.REMOTE_WRITE) && !paged.contains(OnDemandOperation.WRITE))) {
                throw unpinned;
            }
            Set<Access> onDemand = EnumSet.copyOf(rights);
            onDemand.add(Access.ON_DEMAND);
            return domain.map(file, offset, length, onDemand.toArray(Access[]::new));
        }
    }
}
