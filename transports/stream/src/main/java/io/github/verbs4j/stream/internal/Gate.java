package io.github.verbs4j.stream.internal;

import java.net.ProtocolException;

/** Decides by their {@link Passwords} whom a listener gives a stream. Any thread may call it, and it must not block. */
public interface Gate {
    /** Admits everybody. */
    Gate OPEN = new Gate() {
        @Override
        public long admit(long password) {
            return 0;
        }

        @Override
        public void refused(long password) {}

        @Override
        public boolean keepsPeersWaiting() {
            return true;
        }
    };

    /**
     * Returns the password to answer with. Nothing has been made for the peer yet.
     *
     * @throws ProtocolException to turn it away
     */
    long admit(long password) throws ProtocolException;

    /** This host could not make a stream for a peer that was admitted. */
    void refused(long password);

    /** Whether a peer should wait for memory that other connections may free, having no other way in. */
    boolean keepsPeersWaiting();
}
