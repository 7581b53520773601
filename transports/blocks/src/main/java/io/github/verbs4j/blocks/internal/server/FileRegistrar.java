package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.Access;
import io.github.verbs4j.CloseHook;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** Maps and registers the files that are exported. It pins none whose pinning would do harm. */
public final class FileRegistrar {
    /** Their files are nothing but memory, which is taken already and is never written back. */
    private static final Set<String> MEMORY_FILE_SYSTEMS = Set.of("tmpfs", "hugetlbfs", "ramfs");

    private static final PinnedFiles PINNED = new PinnedFiles(new SpareMemory(Path.of("/")));

    private final ResourceGroup exports;
    private final PinningPolicy pinning;

    public FileRegistrar(ResourceGroup exports, PinningPolicy pinning) {
        this.exports = exports;
        this.pinning = pinning;
    }

    public static BasicFileAttributes attributesOf(Path file) {
        try {
            BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
            if (!found.isRegularFile()) {
                throw new IllegalArgumentException(file + " is not a regular file");
            }
            return found;
        } catch (IOException e) {
            throw cannotExport(file, e);
        }
    }

    public ExportedRegion register(
            Path file, BasicFileAttributes attributes, long offset, long length, Set<Access> rights) {
        try (Undo undo = new Undo()) {
            PinnedFiles.Claim claim =
                    PINNED.newClaim(Objects.requireNonNullElse(attributes.fileKey(), file), offset, length);
            Runnable unclaim = claim::release;
            undo.add(unclaim);
            MemoryRegion region = undo.acquire(() -> map(file, offset, length, rights, claim), Resource::close);
            if (region.access().contains(Access.ON_DEMAND)) {
                claim.release();
            } else {
                CloseHook _ = CloseHook.before(List.of(exports, region), () -> unclaim);
            }
            return undo.keep(new ExportedRegion(exports.adopt(region), region::close));
        }
    }

    private MemoryRegion map(Path file, long offset, long length, Set<Access> rights, PinnedFiles.Claim claim) {
        Function<Access[], MemoryRegion> map = access -> exports.domain().map(file, offset, length, access);
        boolean writable = rights.contains(Access.REMOTE_WRITE);
        if ((!writable && claim.tryTake()) || isInMemory(file)) {
            return pinning.register(length, rights, map);
        }
        if (pinning.canPage(rights)) {
            return PinningPolicy.page(rights, map);
        }
        String cannot = "Cannot export " + file + ", since " + exports.context() + " cannot page on demand";
        if (writable) {
            // Linux refuses this itself since 6.5. Before that, a put to a page that has been written back leaves it
            // clean.
            throw new UnsupportedVerbException(
                    "ibv_reg_mr",
                    cannot + ", and what is put to a pinned file on a disk may never be saved. "
                            + "Use a file on tmpfs, or export memory and write that to the file.");
        }
        throw new VerbsException(
                "ibv_reg_mr",
                Errno.ENOMEM.value(),
                cannot + ", and to pin " + Sizes.format(length) + " more would leave this process short of memory. "
                        + "Export a part at a time, or close other exports.");
    }

    private static boolean isInMemory(Path file) {
        try {
            return MEMORY_FILE_SYSTEMS.contains(Files.getFileStore(file).type());
        } catch (IOException e) {
            throw cannotExport(file, e);
        }
    }

    private static UncheckedIOException cannotExport(Path file, IOException cause) {
        return new UncheckedIOException("Cannot export " + file + ": " + cause, cause);
    }
}
