package io.github.verbs4j.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.waiting.Mailbox;
import java.util.List;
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
}
