<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.cortado</groupId>
  <artifactId>cortado-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Cortado</name>
  <description>A mixed-precision deep learning framework for the JVM.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <modules>
    <module>bom</module>
    <module>testing</module>
    <module>core</module>
    <module>autograd</module>
    <module>ops</module>
    <module>graph</module>
    <module>gpu</module>
    <module>nn</module>
    <module>io</module>
    <module>train</module>
    <module>models</module>
    <module>framework</module>
    <module>tools</module>
    <module>examples</module>
    <module>distribution</module>
    <module>spark</module>
    <module>spark-examples</module>
    <module>checks</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>25</maven.compiler.release>
    <!-- The date of every entry of every archive, so that a build can be repeated bit for bit. -->
    <project.build.outputTimestamp>2026-12-29T00:00:00Z</project.build.outputTimestamp>
    <!-- Later versions pass a modular jar through the jar tool of Maven's own JDK, and JDK 17's
         cannot read a Java 25 module descriptor. See the profile reproducible. -->
    <jar.plugin.version>3.1.1</jar.plugin.version>
    <!-- A module that is no part of the library sets this, and reaches no Maven repository. -->
    <unpublished>false</unpublished>
    <maven.install.skip>${unpublished}</maven.install.skip>
    <maven.deploy.skip>${unpublished}</maven.deploy.skip>
    <maven.source.skip>${unpublished}</maven.source.skip>
    <maven.javadoc.skip>${unpublished}</maven.javadoc.skip>
    <!-- The launcher builds in a folder of its own, so that it and Maven never disturb each other. -->
    <build.folder>target</build.folder>
    <slf4j.version>2.0.20</slf4j.version>
    <jackson.version>2.23.0</jackson.version>
    <twelvemonkeys.version>3.15.0</twelvemonkeys.version>
    <spark.version>4.3.0</spark.version>
    <!-- A cluster puts its own Jackson first, so the Spark modules are built and tested with that. -->
    <spark.jackson.version>2.21.2</spark.jackson.version>
    <!-- What Spark needs where spark-submit did not start the JVM. The launcher reads this line. -->
    <spark.jvm.flags>--add-opens java.base/java.lang.invoke=ALL-UNNAMED --add-opens java.base/java.nio=ALL-UNNAMED --add-opens java.base/java.util=ALL-UNNAMED --add-opens java.base/sun.nio.ch=ALL-UNNAMED --add-opens java.base/sun.util.calendar=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow</spark.jvm.flags>
    <!-- Lets -Dtest=SomeTest pass through the modules that -am adds. -->
    <surefire.failIfNoSpecifiedTests>false</surefire.failIfNoSpecifiedTests>
    <test.jvm.flags>--add-modules jdk.incubator.vector --enable-native-access=ALL-UNNAMED -Djava.awt.headless=true</test.jvm.flags>
    <!-- For a module, or the command line, to add flags of its own. -->
    <test.jvm.extra/>
    <!-- Tests that take many seconds each are left to CI, and run when -Dtest names them. -->
    <excludedGroups>slow</excludedGroups>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-autograd</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-ops</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-graph</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-nn</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-io</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-train</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-models</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.cortado</groupId>
        <artifactId>cortado-testing</artifactId>
        <version>${project.version}</version>
        <scope>test</scope>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-api</artifactId>
        <version>${slf4j.version}</version>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-simple</artifactId>
        <version>${slf4j.version}</version>
      </dependency>
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>${jackson.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>com.google.protobuf</groupId>
        <artifactId>protobuf-javalite</artifactId>
        <version>4.36.2</version>
      </dependency>
      <dependency>
        <groupId>org.apache.spark</groupId>
        <artifactId>spark-sql_2.13</artifactId>
        <version>${spark.version}</version>
        <scope>provided</scope>
      </dependency>
      <dependency>
        <groupId>com.googlecode.soundlibs</groupId>
        <artifactId>mp3spi</artifactId>
        <version>1.9.5.4</version>
        <exclusions>
          <exclusion>
            <!-- JLayer lists JUnit 3 without the test scope. -->
            <groupId>junit</groupId>
            <artifactId>junit</artifactId>
          </exclusion>
        </exclusions>
      </dependency>
      <dependency>
        <groupId>com.googlecode.soundlibs</groupId>
        <artifactId>vorbisspi</artifactId>
        <version>1.0.3.3</version>
      </dependency>
      <dependency>
        <groupId>info.picocli</groupId>
        <artifactId>picocli</artifactId>
        <version>4.7.7</version>
      </dependency>
      <dependency>
        <groupId>org.jsoup</groupId>
        <artifactId>jsoup</artifactId>
        <version>1.24.1</version>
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
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${project.basedir}/${build.folder}</directory>

    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>${jar.plugin.version}</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.9.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <!-- "missing" demands a tag for each parameter. PublicApiTest demands the comments. -->
            <doclint>all,-missing</doclint>
            <failOnWarnings>true</failOnWarnings>
            <excludePackageNames>*.internal,*.internal.*</excludePackageNames>
            <quiet>true</quiet>
            <bottom>Cortado ${project.version}, under the Apache License 2.0</bottom>
            <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
          </configuration>
          <executions>
            <execution>
              <!-- mvn javadoc:aggregate writes one site for all the published modules. -->
              <id>default-cli</id>
              <configuration>
                <!-- spark has no module descriptor, and one site cannot mix the two kinds. The
                     second option hides the other modules' descriptors from the tool. -->
                <legacyMode>true</legacyMode>
                <additionalOptions>-sourcepath .</additionalOptions>
                <skippedModules>cortado-testing,cortado-tools,cortado-examples,cortado-spark-examples,cortado-checks</skippedModules>
                <doctitle>Cortado ${project.version}</doctitle>
                <windowtitle>Cortado</windowtitle>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <!-- Finds an installed JDK 25 when Maven itself runs on an older one. -->
        <artifactId>maven-toolchains-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <goals>
              <goal>select-jdk-toolchain</goal>
            </goals>
            <configuration>
              <version>[25,)</version>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
        <configuration>
          <compilerArgs>
            <!-- Off: the Vector API incubates; qualified exports name modules that are built later
                 and hand them internal types; mode blocks are resources that no code mentions. -->
            <arg>-Xlint:all,-incubating,-module,-exports,-try,-serial,-processing,-this-escape</arg>
            <!-- A forked javac is too short-lived for the optimizing JIT compiler to pay off. -->
            <arg>-J-XX:TieredStopAtLevel=1</arg>
            <arg>-J-XX:+UseSerialGC</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <useModulePath>false</useModulePath>
              <compilerArgs combine.children="append">
                <arg>--add-modules=jdk.incubator.vector</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <useModulePath>false</useModulePath>
          <argLine>${test.jvm.flags} ${test.jvm.extra}</argLine>
          <properties>
            <configurationParameters>
              jqwik.database = target/jqwik-database
              jqwik.reporting.onlyfailures = true
            </configurationParameters>
          </properties>
        </configuration>
      </plugin>
      <plugin>
        <!-- The formatter parses with Maven's own JDK, so it needs JAVA_HOME to be a JDK 25. -->
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <googleJavaFormat>
              <version>1.36.1</version>
            </googleJavaFormat>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>slow</id>
      <activation>
        <property>
          <name>test</name>
        </property>
      </activation>
      <properties>
        <excludedGroups/>
      </properties>
    </profile>
    <profile>
      <!-- The older plugin ignores project.build.outputTimestamp. -->
      <id>reproducible</id>
      <activation>
        <jdk>[25,)</jdk>
      </activation>
      <properties>
        <jar.plugin.version>3.5.1</jar.plugin.version>
      </properties>
    </profile>
    <profile>
      <!-- Adds source and Javadoc jars. See docs/releasing.md. -->
      <id>release</id>
      <properties>
        <!-- A jar that Maven left on an older JDK looks up to date, but has the wrong dates. -->
        <maven.jar.forceCreation>true</maven.jar.forceCreation>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-enforcer-plugin</artifactId>
            <version>3.6.2</version>
            <executions>
              <execution>
                <goals>
                  <goal>enforce</goal>
                </goals>
                <configuration>
                  <rules>
                    <requireJavaVersion>
                      <version>25</version>
                      <message>A release is reproducible only if Maven runs on JDK 25: set JAVA_HOME=$(./cortado --java-home)</message>
                    </requireJavaVersion>
                  </rules>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.3.1</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- Format check, Error Prone and NullAway. Maven itself must run on JDK 25. -->
      <id>lint</id>
      <properties>
        <!-- Classes left by a plain build must not excuse their sources from the checks. -->
        <build.folder>target/lint</build.folder>
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
        <errorprone>-Xplugin:ErrorProne</errorprone>
        <nullaway>-Xep:NullAway:ERROR -Xep:RequireExplicitNullMarking:ERROR -XepOpt:NullAway:OnlyNullMarked=true -XepOpt:NullAway:JSpecifyMode=true</nullaway>
        <no.nullaway>-Xep:NullAway:OFF -Xep:RequireExplicitNullMarking:OFF -XepOpt:NullAway:OnlyNullMarked=true</no.nullaway>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.50.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} ${nullaway}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} ${no.nullaway}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- Lets the archive that gpu/hardware/pack makes run tests without Maven. -->
      <id>hardware</id>
      <dependencies>
        <dependency>
          <groupId>org.junit.platform</groupId>
          <artifactId>junit-platform-console</artifactId>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
