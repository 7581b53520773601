<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.verbs4j</groupId>
    <artifactId>verbs4j-parent</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>verbs4j-bom</artifactId>
  <packaging>pom</packaging>
  <name>verbs4j BOM</name>
  <description>The versions of verbs4j's libraries that belong together</description>

  <properties>
    <unpublished>false</unpublished>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-bindings</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-rss</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-stream</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-blocks</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-junit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-agent</artifactId>
        <version>${project.version}</version>
        <classifier>all</classifier>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-spark</artifactId>
        <version>${project.version}</version>
        <classifier>all</classifier>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <configuration>
          <pomElements>
            <dependencyManagement>interpolate</dependencyManagement>
            <dependencies>remove</dependencies>
          </pomElements>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
