<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>org.example</groupId>
  <artifactId>outside</artifactId>
  <version>1</version>
  <description>A project that uses verbs4j and tests on soft-RoCE. Copy it anywhere to start your own.</description>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <verbs4j.version>0.1.0-SNAPSHOT</verbs4j.version>
    <grpc.version>1.85.1</grpc.version>
    <native.access>io.github.verbs4j.bindings</native.access>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.github.verbs4j</groupId>
        <artifactId>verbs4j-bom</artifactId>
        <version>${verbs4j.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-rss</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-stream</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-netty</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-blocks</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.18.0</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty</artifactId>
      <version>${grpc.version}</version>
    </dependency>
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-stub</artifactId>
      <version>${grpc.version}</version>
    </dependency>
    <dependency>
      <!-- For this project's own annotations. verbs4j does not ask for it. -->
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.github.verbs4j</groupId>
      <artifactId>verbs4j-junit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.6</version>
        <configuration>
          <argLine>--enable-native-access=${native.access} --illegal-native-access=deny</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Runs the tests as a project with no module-info.java would. -->
      <id>class-path</id>
      <properties>
        <surefire.useModulePath>false</surefire.useModulePath>
        <native.access>ALL-UNNAMED</native.access>
      </properties>
    </profile>
  </profiles>
</project>
