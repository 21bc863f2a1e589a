<?xml version="1.0" encoding="UTF-8"?>
<!-- Applications that use the installed starter as anyone's would. .ci/consumers builds them on each Boot line. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>3.5.16</version>
    <relativePath/>
  </parent>

  <groupId>com.example</groupId>
  <artifactId>consumers</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <modules>
    <module>linkage</module>
    <module>shop</module>
    <module>authorization-server</module>
    <module>worker</module>
    <module>own-redis</module>
    <module>own-jedis</module>
    <module>own-redisson</module>
    <module>without-starter</module>
    <module>unchanged</module>
    <module>both-stacks</module>
    <module>tools</module>
    <module>coroutines</module>
    <module>chat</module>
    <module>back-office</module>
    <module>models</module>
  </modules>

  <properties>
    <java.version>17</java.version>
    <springdoc.version>2.8.17</springdoc.version>
    <spring-ai.version>1.1.6</spring-ai.version>
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.ratelimit</groupId>
        <artifactId>ratelimit-spring-boot-starter</artifactId>
        <version>0.3.0</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Error Prone. The root build checks the format. -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <compilerArgs>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-Xplugin:ErrorProne</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
