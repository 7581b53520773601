package io.github.verbs4j.rss;

class SoftwareEngineTest extends EthernetBehaviour {
    SoftwareEngineTest() {
        super(RssEngine.SOFTWARE);
    }
}
