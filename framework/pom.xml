<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.cortado</groupId>
    <artifactId>cortado-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <!-- A jar, so that a dependency on it needs no type, and a module can require it. -->
  <artifactId>cortado</artifactId>
  <name>Cortado framework</name>
  <description>A mixed-precision deep learning framework for the JVM: all that runs on the CPU.</description>

  <dependencies>
    <dependency>
      <groupId>dev.cortado</groupId>
      <artifactId>cortado-train</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.cortado</groupId>
      <artifactId>cortado-models</artifactId>
    </dependency>
  </dependencies>
</project>
