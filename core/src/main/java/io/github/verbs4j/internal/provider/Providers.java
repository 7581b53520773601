package io.github.verbs4j.internal.provider;

import io.github.verbs4j.bindings.generated.ibv_device_attr;
import io.github.verbs4j.bindings.generated.ibv_device_attr_ex;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.provider.efa.EfaProvider;
import io.github.verbs4j.internal.provider.irdma.IrdmaProvider;
import io.github.verbs4j.internal.provider.iwarp.IwarpProvider;
import io.github.verbs4j.internal.provider.mana.ManaProvider;
import io.github.verbs4j.internal.provider.mlx5.Mlx5Provider;
import io.github.verbs4j.internal.provider.rxe.RxeProvider;
import io.github.verbs4j.internal.provider.siw.SiwProvider;
import io.github.verbs4j.internal.provider.verbs.VerbsProvider;
import java.lang.foreign.MemorySegment;

/** Finds the {@link Provider} of an open device. */
public final class Providers {
    private Providers() {}

    /** {@code attributes} is its {@code ibv_device_attr_ex}, and errors name {@code device}. */
    public static Provider of(long context, Object device, MemorySegment attributes, boolean iwarp) {
        return switch (ibv_device_attr.vendor_id(ibv_device_attr_ex.orig_attr(attributes))) {
            case 0xffffff -> new RxeProvider(context, device);
            case 0x626d74 -> new SiwProvider(context, device);
            case 0x1d0f -> new EfaProvider(context, device);
            case 0x8086 -> new IrdmaProvider(context, device, iwarp);
            // Chelsio makes only iWARP adapters.
            case 0x1425 -> new IwarpProvider(context, device);
            // Linux 6.12 leaves MANA's id at 0.
            case 0, 0x1414 -> new ManaProvider(context, device);
            default -> {
                if (iwarp) {
                    yield new IwarpProvider(context, device);
                }
                // Those who resell mlx5 adapters give them ids of their own.
                yield Mlx5Provider.drives(context)
                        ? new Mlx5Provider(context, device, attributes)
                        : new VerbsProvider(context, device);
            }
        };
    }
}
