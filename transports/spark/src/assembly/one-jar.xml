<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>one-jar</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <dependencySets>
    <dependencySet>
      <outputDirectory>.</outputDirectory>
      <!-- Spark has SLF4J. -->
      <includes>
        <include>io.github.verbs4j:*</include>
      </includes>
      <scope>runtime</scope>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
      <unpack>true</unpack>
      <unpackOptions>
        <excludes>
          <exclude>module-info.class</exclude>
          <exclude>META-INF/MANIFEST.MF</exclude>
        </excludes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
