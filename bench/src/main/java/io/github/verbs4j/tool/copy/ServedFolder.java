package io.github.verbs4j.tool.copy;

import io.github.verbs4j.tool.cli.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotLinkException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;

/** A directory whose regular files can be named, and nothing outside it. */
record ServedFolder(Path root) {
    /** As in Linux. */
    private static final int MOST_LINKS = 40;

    private static final Path TOP = Path.of("/");

    static ServedFolder of(Path directory) {
        try {
            if (Files.isDirectory(directory)) {
                return new ServedFolder(directory.toRealPath());
            }
        } catch (IOException e) {
            throw new Failure("Cannot serve " + directory + ": " + e, e);
        }
        throw new Failure(directory + " is not a directory.");
    }

    /** Whether a client without the token can get anything. */
    boolean isPublic() throws IOException {
        try (Inode directory = new Inode(root)) {
            return directory.allowsEveryone(Inode.SEARCH);
        }
    }

    /**
     * A leading slash means the top of the directory. What is outside it is treated as absent, which tells nothing.
     * Unless the client {@code hasToken}, so is a file that some local user could not reach from there and read.
     */
    Inode find(String name, boolean hasToken) {
        try (Lookup lookup = new Lookup(hasToken)) {
            return lookup.find(Path.of("/", name));
        } catch (NoSuchFileException | InvalidPathException absent) {
            throw new Failure("There is no file '" + name + "' in the directory that is served"
                    + (hasToken ? "." : ", or it is private and needs --token-file at both ends."));
        } catch (IOException failure) {
            throw new Failure("Cannot look '" + name + "' up: " + failure.getMessage(), failure);
        }
    }

    /**
     * Follows a path one name at a time, as the kernel would. Each name is opened in the directory before it, and what
     * is checked is what was opened, so changing a link or a directory meanwhile gains nothing.
     */
    private final class Lookup implements AutoCloseable {
        private final boolean hasToken;

        /** Those that are still to be walked. */
        private final Deque<Path> names = new ArrayDeque<>();

        /** What has been opened for each name of {@link #reached}, and for the top. */
        private final Deque<Inode> opened = new ArrayDeque<>();

        private Path reached = TOP;
        private int links;

        Lookup(boolean hasToken) {
            this.hasToken = hasToken;
        }

        /** Each of the client's names must start within the root, or it could probe for what lies outside. */
        Inode find(Path path) throws IOException {
            opened.add(new Inode(TOP));
            walk(root);
            for (Path name : path) {
                require(reached.startsWith(root));
                walk(name);
            }
            Inode file = opened.getLast();
            require(reached.startsWith(root) && file.attributes().isRegularFile() && allows(file, Inode.READ));
            return opened.removeLast();
        }

        /** Follows a path to its end, with all the links in it. */
        private void walk(Path path) throws IOException {
            putFirst(path);
            while (!names.isEmpty()) {
                Inode directory = opened.getLast();
                // The user chose to serve the root, so the modes of the directories above it do not count.
                boolean isAboveRoot = root.startsWith(reached) && !root.equals(reached);
                require(directory.attributes().isDirectory() && (isAboveRoot || allows(directory, Inode.SEARCH)));
                Path name = names.removeFirst();
                switch (name.toString()) {
                    case "." -> {}
                    case ".." -> goUp();
                    default -> enter(directory, name);
                }
            }
        }

        private void enter(Inode directory, Path name) throws IOException {
            Path entry = directory.path().resolve(name);
            opened.add(new Inode(entry));
            reached = reached.resolve(name);
            if (opened.getLast().attributes().isSymbolicLink()) {
                require(++links <= MOST_LINKS);
                goUp();
                try {
                    putFirst(Files.readSymbolicLink(entry));
                } catch (NotLinkException replaced) {
                    names.addFirst(name);
                }
            }
        }

        /** Makes the names of a path the next to be walked. */
        private void putFirst(Path path) {
            while (path.isAbsolute() && !reached.equals(TOP)) {
                goUp();
            }
            // A link's text may have slashes to spare, which only parsing it again takes out.
            Path parsed = Path.of(path.toString());
            for (int i = parsed.getNameCount() - 1; i >= 0; i--) {
                names.addFirst(parsed.getName(i));
            }
        }

        private void goUp() {
            if (!reached.equals(TOP)) {
                opened.removeLast().close();
                reached = Objects.requireNonNull(reached.getParent());
            }
        }

        private boolean allows(Inode inode, int permission) throws IOException {
            return hasToken || inode.allowsEveryone(permission);
        }

        private void require(boolean condition) throws NoSuchFileException {
            if (!condition) {
                throw new NoSuchFileException(reached.toString());
            }
        }

        @Override
        public void close() {
            opened.forEach(Inode::close);
        }
    }
}
