<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <!-- Every mode is given, so that the builder's umask leaves no trace. -->
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <files>
    <file>
      <source>${project.build.directory}/verbs4j.jar</source>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.basedir}/../scripts/verbs4j</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>${project.basedir}/../LICENSE</source>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.basedir}/src/archive/THIRD-PARTY.txt</source>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.basedir}/src/archive/README.txt</source>
      <fileMode>0644</fileMode>
    </file>
  </files>

  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <excludes>
        <exclude>com.google.errorprone:error_prone_annotations</exclude>
      </excludes>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </dependencySet>
  </dependencySets>

  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../softroce-ci</directory>
      <outputDirectory>softroce-ci</outputDirectory>
      <includes>
        <include>run</include>
        <include>jdk/bin/java</include>
        <include>mlx5-model/compile</include>
        <include>mlx5-model/run</include>
        <include>mlx5-model/write-sysfs</include>
      </includes>
      <fileMode>0755</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/../softroce-ci</directory>
      <outputDirectory>softroce-ci</outputDirectory>
      <includes>
        <include>lib/*</include>
        <include>vm/*</include>
        <include>jdk/release</include>
        <include>mlx5-model/README.md</include>
        <include>mlx5-model/model.h</include>
        <include>mlx5-model/src/*</include>
      </includes>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>
</assembly>
