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

  <!-- Apart from the other examples, which must build without Spark. -->
  <artifactId>cortado-spark-examples</artifactId>
  <name>Cortado Spark examples</name>
  <description>The example models, trained on Apache Spark.</description>

  <properties>
    <unpublished>true</unpublished>
    <jackson.version>${spark.jackson.version}</jackson.version>
    <test.jvm.extra>${spark.jvm.flags} -Dlog4j2.configurationFile=dev/cortado/examples/spark/log4j2.properties</test.jvm.extra>
    <!-- Spark brings its own provider for SLF4J. -->
    <maven.test.dependency.excludes>org.slf4j:slf4j-simple</maven.test.dependency.excludes>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.cortado</groupId>
      <artifactId>cortado-spark</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.cortado</groupId>
      <artifactId>cortado-examples</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- Lays out the jars for the launcher: what spark-submit ships, and below it Spark's own. -->
      <id>launcher</id>
      <activation>
        <property>
          <name>launcher.jars</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>shipped</id>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputDirectory>${launcher.jars}</outputDirectory>
                </configuration>
              </execution>
              <execution>
                <id>provided</id>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <includeScope>provided</includeScope>
                  <outputDirectory>${launcher.jars}/provided</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
