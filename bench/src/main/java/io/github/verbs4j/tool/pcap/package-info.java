/** Reads pcap and pcapng files, and writes pcapng. */
@NullMarked
package io.github.verbs4j.tool.pcap;

import org.jspecify.annotations.NullMarked;
