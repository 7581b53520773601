<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.verbs4j</groupId>
    <artifactId>verbs4j-parent</artifactId>
    <version>${revision}</version>
    <relativePath>../../../../../../pom.xml</relativePath>
  </parent>

  <!-- Maven only fetches each program's libraries. The tests compile the Java beside its POM. -->
  <groupId>io.github.verbs4j.programs</groupId>
  <artifactId>programs</artifactId>
  <packaging>pom</packaging>

  <modules>
    <module>flight</module>
    <module>grpc</module>
    <module>jetty</module>
    <module>kafka</module>
    <module>reactor</module>
    <module>tomcat</module>
    <module>vertx</module>
    <module>zookeeper</module>
  </modules>

  <dependencies>
    <!-- A test that fails shows what its programs have logged. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <configuration>
          <includeScope>runtime</includeScope>
          <outputFile>${libraries.folder}/${project.artifactId}</outputFile>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
