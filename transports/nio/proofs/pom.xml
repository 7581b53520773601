<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.verbs4j</groupId>
    <artifactId>verbs4j-parent</artifactId>
    <version>${revision}</version>
    <relativePath>../../../pom.xml</relativePath>
  </parent>

  <!--
    The rigs put every module's test libraries on one class path, and these programs' libraries conflict. So they are no
    dependencies of this module: each folder of src/test/programs names its own, and a test fetches them when it runs.
  -->
  <artifactId>verbs4j-proofs</artifactId>
  <description>Tests that run other people's programs under the agent, and frameworks on the Netty transport</description>

  <properties>
    <excludedGroups>thorough</excludedGroups>
  </properties>

  <dependencies>
    <dependency>
      <!-- Only so that it is built first. Its provider for SLF4J must stay off the rigs' class path. -->
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-agent</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-jdk14</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-netty</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-fixtures</artifactId>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <configuration>
            <java>
              <includes>
                <include>src/test/**/*.java</include>
              </includes>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
