package io.github.verbs4j.bindings;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import org.jspecify.annotations.Nullable;

/** The shared objects of rdma-core. It touches no generated class, so it is safe to ask first. */
public enum NativeLibrary {
    // Each is probed for the newest symbol that we call.
    IBVERBS("libibverbs.so.1", "_ibv_query_gid_table"),
    RDMACM("librdmacm.so.1", "rdma_establish"),
    MLX5("libmlx5.so.1", "mlx5dv_get_clock_info"),
    EFA("libefa.so.1", "efadv_create_qp_ex");

    /** Whether a library can be used. */
    public enum Status {
        LOADED,
        NO_NATIVE_ACCESS,
        MISSING,
        TOO_OLD
    }

    private final String soname;
    private final String newestSymbol;

    @SuppressWarnings("ImmutableEnumChecker")
    private volatile @Nullable SymbolLookup symbols;

    NativeLibrary(String soname, String newestSymbol) {
        this.soname = soname;
        this.newestSymbol = newestSymbol;
    }

    public String soname() {
        return soname;
    }

    public Status load() {
        try {
            return symbols().find(newestSymbol).isPresent() ? Status.LOADED : Status.TOO_OLD;
        } catch (IllegalCallerException denied) {
            return Status.NO_NATIVE_ACCESS;
        } catch (IllegalArgumentException absent) {
            return Status.MISSING;
        }
    }

    /**
     * The address of a function. jextract's accessor for it would also link a handle that is never called, and those
     * took a quarter of the time to start. {@code SignatureTest} holds each call to jextract's descriptor instead.
     */
    MemorySegment function(String name) {
        return symbols().findOrThrow(name);
    }

    /** The address of a variable, or 0 if this version of the library does not export it. */
    long variable(String name) {
        return symbols().find(name).orElse(MemorySegment.NULL).address();
    }

    private SymbolLookup symbols() {
        SymbolLookup loaded = symbols;
        if (loaded == null) {
            loaded = SymbolLookup.libraryLookup(soname, Arena.global());
            symbols = loaded;
        }
        return loaded;
    }
}
