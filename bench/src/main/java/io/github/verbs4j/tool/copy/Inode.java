package io.github.verbs4j.tool.copy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** A file, directory or symbolic link, held by a descriptor. It stays the same one whatever happens to its name. */
final class Inode implements AutoCloseable {
    static final int READ = 4;
    static final int SEARCH = 1;

    /** Linux keeps a POSIX access control list as a version, and then entries of a tag, permissions and an id. */
    private static final String ACL = "system.posix_acl_access";

    private static final int ACL_HEADER = 4;
    private static final int ACL_ENTRY = 8;

    private final int descriptor;

    Inode(Path path) throws IOException {
        descriptor = FileCalls.openPath(path);
    }

    /** A name that leads to it until it is closed. */
    Path path() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    BasicFileAttributes attributes() throws IOException {
        return Files.readAttributes(path(), BasicFileAttributes.class);
    }

    int mode() throws IOException {
        return (int) Files.getAttribute(path(), "unix:mode");
    }

    /** The bits for others are not enough, since those of the group or of a named user can deny what they allow. */
    boolean allowsEveryone(int permission) throws IOException {
        int inEachClass = permission << 6 | permission << 3 | permission;
        boolean allowed = (mode() & inEachClass) == inEachClass;
        ByteBuffer list = FileCalls.extendedAttributes(path()).get(ACL);
        if (list != null) {
            list.order(ByteOrder.LITTLE_ENDIAN);
            allowed &= list.limit() > ACL_HEADER;
            for (int entry = ACL_HEADER; entry < list.limit(); entry += ACL_ENTRY) {
                allowed &= (list.getShort(entry + Short.BYTES) & permission) != 0;
            }
        }
        return allowed;
    }

    @Override
    public void close() {
        FileCalls.close(descriptor);
    }
}
