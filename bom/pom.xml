<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose versions of other libraries would be forced on all who import it. -->
  <groupId>dev.cortado</groupId>
  <artifactId>cortado-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Cortado BOM</name>
  <description>The versions of Cortado's own artifacts.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-autograd</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-gpu</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-graph</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-io</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-models</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-nn</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-ops</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-train</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
