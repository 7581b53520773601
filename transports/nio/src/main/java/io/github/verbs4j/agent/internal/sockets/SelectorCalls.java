package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.agent.internal.patch.Redirect;
import java.lang.invoke.MethodHandle;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;

/** A selector's calls on its epoll instance, all of which go to its {@link MixedSelector}. */
final class SelectorCalls {
    private SelectorCalls() {}

    @Redirect(call = "EPoll.ctl", in = "EPollSelectorImpl")
    static int control(MethodHandle original, int epoll, int operation, int descriptor, int events) {
        return Descriptor.of(descriptor).control(MixedSelector.of(epoll), operation, events);
    }

    @Redirect(call = "EPoll.wait", in = "EPollSelectorImpl")
    static int select(MethodHandle original, int epoll, long address, int most, int millis) throws Throwable {
        return MixedSelector.of(epoll).select(address, most, millis);
    }

    /** For a virtual thread. 0 is for ever. */
    @Redirect(call = "Poller.pollSelector", in = "EPollSelectorImpl")
    static void await(MethodHandle original, int epoll, long nanos) throws Throwable {
        if (!MixedSelector.of(epoll).awaitEvents(nanos == 0 ? Long.MAX_VALUE : nanos)) {
            original.invokeExact(epoll, nanos);
        }
    }

    @Redirect(call = "SelectorImpl.implDereg", in = "SelectorImpl")
    static void deregister(MethodHandle original, Object selector, Object key) throws Throwable {
        original.invokeExact(selector, key);
        if (Jdk.isPatched(((Selector) selector).provider())) {
            Descriptor.of(Jdk.numberOfChannel(((SelectionKey) key).channel()))
                    .leave(MixedSelector.of(Jdk.numberOfSelector(selector)));
        }
    }

    @Redirect(call = "FileDispatcherImpl.closeIntFD", in = "EPollSelectorImpl")
    static void close(MethodHandle original, int epoll) throws Throwable {
        try {
            MixedSelector.close(epoll);
        } finally {
            original.invokeExact(epoll);
        }
    }
}
