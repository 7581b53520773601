package io.github.verbs4j.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.waiting.Mailbox;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MailboxTest {
    @Test
    void aSubscriptionThatOverflowsGivesWhatItHasAndThenSaysThatItIsClosed() {
        Lifetime source = Lifetime.createRoot(lifetime -> lifetime);
        Mailbox<String> subscription = Mailbox.subscribe(source, 2);
        List.of("first", "second", "third").forEach(event -> Mailbox.publish(source, event));
        assertThat(subscription.poll()).contains("first");
        assertThat(subscription.poll()).contains("second");
        assertThatThrownBy(subscription::poll).isInstanceOf(ResourceClosedException.class);
    }

    @Test
    void aSubscriptionWithALossNoticeDropsItsOlderHalfAndStaysOpen() {
        Lifetime source = Lifetime.createRoot(lifetime -> lifetime);
        Mailbox<String> subscription = Mailbox.subscribe(source, 6, "lost");
        List.of("1", "2", "3", "4", "5", "6", "7").forEach(event -> Mailbox.publish(source, event));
        assertThat(Stream.generate(subscription::poll).limit(7).flatMap(Optional::stream))
                .containsExactly("5", "6", "lost", "7");
    }
}
