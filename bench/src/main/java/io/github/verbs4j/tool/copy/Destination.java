package io.github.verbs4j.tool.copy;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.github.verbs4j.tool.cli.Failure;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Where a fetched file goes. The bytes gather in a private temporary file, and reach the target only once they are
 * known to be right. As with {@code cp}, a target that exists keeps everything but its contents.
 */
final class Destination implements AutoCloseable {
    private static final int OWNER_READ_WRITE = 0b110_000_000;

    private final Path target;
    private final Path temporary;
    private final FileChannel file;

    Destination(Path named) throws IOException {
        boolean exists = Files.exists(named);
        if (exists && !Files.isRegularFile(named)) {
            throw new Failure(named + " is not a regular file, and would be replaced by one.");
        }
        if (exists ? !Files.isWritable(named) : Files.isSymbolicLink(named)) {
            throw new Failure("Cannot write " + named + (exists ? ": it is read-only." : ": it is a link to nothing."));
        }
        target = exists ? named.toRealPath() : named.toAbsolutePath();
        Path directory = target.resolveSibling("");
        temporary = temporaryIn(
                exists && !Files.isWritable(directory) ? Path.of(System.getProperty("java.io.tmpdir")) : directory);
        try {
            file = create(temporary, OWNER_READ_WRITE);
        } catch (NoSuchFileException | AccessDeniedException e) {
            throw new Failure("Cannot write " + named + ": its directory is missing, or not writable.", e);
        }
    }

    private static Path temporaryIn(Path directory) {
        Path path = directory.resolve(".verbs4j-" + UUID.randomUUID() + ".part");
        path.toFile().deleteOnExit();
        return path;
    }

    private static FileChannel create(Path path, int mode) throws IOException {
        Set<PosixFilePermission> permissions = EnumSet.noneOf(PosixFilePermission.class);
        int bit = 0b100_000_000;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if ((mode & bit) != 0) {
                permissions.add(permission);
            }
            bit >>= 1;
        }
        return FileChannel.open(
                path, Set.of(CREATE_NEW, READ, WRITE), PosixFilePermissions.asFileAttribute(permissions));
    }

    /** The temporary file. */
    FileChannel file() {
        return file;
    }

    /** Gives the target the temporary file's bytes. A new one gets the source's mode, less the umask. */
    void commit(int sourceMode) throws IOException {
        file.force(false);
        if (!Files.exists(target)) {
            Files.setAttribute(temporary, "unix:mode", modeOfNewFile(sourceMode | OWNER_READ_WRITE));
            Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
        } else if (!replace()) {
            overwrite();
        }
    }

    /** The kernel applies the umask, or the directory's default access control list, only as it creates a file. */
    private Object modeOfNewFile(int mode) throws IOException {
        Path sample = temporaryIn(target.resolveSibling(""));
        try (FileChannel _ = create(sample, mode)) {
            return Files.getAttribute(sample, "unix:mode");
        } finally {
            Files.deleteIfExists(sample);
        }
    }

    /** Renaming shows no reader a mixture of old and new. Returns false if it would lose something of the target. */
    private boolean replace() throws IOException {
        try {
            if ((int) Files.getAttribute(target, "unix:nlink") > 1
                    || !FileCalls.extendedAttributes(target).equals(FileCalls.extendedAttributes(temporary))) {
                return false;
            }
            for (String attribute : List.of("unix:gid", "unix:uid", "unix:mode")) {
                Files.setAttribute(temporary, attribute, Files.getAttribute(target, attribute));
            }
            Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
            return true;
        } catch (FileSystemException refused) {
            // The target is another user's, or a mount point, or in a directory that this user cannot change.
            return false;
        }
    }

    private void overwrite() throws IOException {
        try (FileChannel old = FileChannel.open(target, WRITE)) {
            long size = file.size();
            long shared = Math.min(size, old.size());
            // Growing comes first, so that a full disk leaves the old contents.
            try {
                copy(shared, size, old);
            } catch (IOException full) {
                old.truncate(shared);
                throw full;
            }
            try {
                copy(0, shared, old);
                old.truncate(size).force(false);
            } catch (IOException failure) {
                throw new Failure(target + " is only partly written: " + failure.getMessage(), failure);
            }
        }
    }

    private void copy(long start, long end, FileChannel to) throws IOException {
        to.position(start);
        for (long at = start; at < end; ) {
            at += file.transferTo(at, end - at, to);
        }
    }

    @Override
    public void close() throws IOException {
        try (file) {
            Files.deleteIfExists(temporary);
        }
    }
}
