<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumers</artifactId>
    <version>1</version>
  </parent>

  <artifactId>coroutines</artifactId>
  <description>Kotlin coroutines on both web stacks</description>

  <properties>
    <!-- Compiles in Maven's own process, so that no daemon outlives the build. -->
    <kotlin.compiler.daemon>false</kotlin.compiler.daemon>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ratelimit</groupId>
      <artifactId>ratelimit-spring-boot-starter</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-webflux</artifactId>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.kotlin</groupId>
      <artifactId>kotlin-reflect</artifactId>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.kotlinx</groupId>
      <artifactId>kotlinx-coroutines-reactor</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>context-propagation</artifactId>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>src/main/kotlin</sourceDirectory>
    <plugins>
      <plugin>
        <groupId>org.jetbrains.kotlin</groupId>
        <artifactId>kotlin-maven-plugin</artifactId>
        <configuration>
          <compilerPlugins>spring</compilerPlugins>
        </configuration>
        <executions>
          <!-- The tests are in Java, which compiles sooner. -->
          <execution>
            <id>test-compile</id>
            <phase>none</phase>
          </execution>
        </executions>
        <dependencies>
          <dependency>
            <groupId>org.jetbrains.kotlin</groupId>
            <artifactId>kotlin-maven-allopen</artifactId>
            <version>${kotlin.version}</version>
          </dependency>
        </dependencies>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <failIfNoTests>true</failIfNoTests>
        </configuration>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <includes>Servlet*Test</includes>
              <!-- The caller must reach a coroutine without it. -->
              <classpathDependencyExcludes>io.micrometer:context-propagation</classpathDependencyExcludes>
            </configuration>
          </execution>
          <!-- Boot 3.5 would run WebFlux on Tomcat if it could. -->
          <execution>
            <id>webflux</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <includes>Reactive*Test</includes>
              <classpathDependencyExcludes>
                <exclude>org.apache.tomcat.embed:tomcat-embed-core</exclude>
                <exclude>org.apache.tomcat.embed:tomcat-embed-websocket</exclude>
                <exclude>io.micrometer:context-propagation</exclude>
              </classpathDependencyExcludes>
            </configuration>
          </execution>
          <execution>
            <id>context-propagation</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <includes>ContextPropagationTest</includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
