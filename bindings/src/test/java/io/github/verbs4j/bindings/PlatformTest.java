package io.github.verbs4j.bindings;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** {@link AbiTest} checks what each platform says of the layouts. */
class PlatformTest {
    @Test
    void onlyLinuxOnTwoProcessorsIsKnown() {
        assertThat(Platform.named("Linux", "amd64")).contains(Platform.X86_64);
        assertThat(Platform.named("Linux", "aarch64")).contains(Platform.AARCH64);
        assertThat(Platform.named("Linux", "ppc64le")).isEmpty();
        assertThat(Platform.named("Mac OS X", "aarch64")).isEmpty();
    }
}
