package io.github.verbs4j.spark.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import org.jspecify.annotations.Nullable;

/**
 * The file of one map task's output. Spark replaces it when the task is run again or its output is migrated, and it
 * then no longer equals this.
 */
record DataFile(int shuffle, Path path, long size, @Nullable Object inode, FileTime modified) {
    /** Where a block lies. */
    record Range(DataFile file, long offset, long length) {}

    static DataFile asItIsNow(int shuffle, Path path) throws IOException {
        BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
        return new DataFile(shuffle, path, now.size(), now.fileKey(), now.lastModifiedTime());
    }
}
