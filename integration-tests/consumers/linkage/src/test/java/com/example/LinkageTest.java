package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import java.io.File;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.asm.ClassReader;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.io.UrlResource;
import org.springframework.util.ClassUtils;

/**
 * Every class, field and method that the library's jar refers to exists on this Boot line, with the same signature.
 * That covers the code which no test here happens to run, and the few classes of Jedis that the jar keeps.
 */
class LinkageTest {

    /** The tags of the constant pool's entries. */
    private static final int CLASS = 7, FIELD = 9, METHOD = 10, INTERFACE_METHOD = 11;

    /** The classes that are loaded only on Boot 4. */
    private static final String BOOT_4_ONLY =
            ".*(/RateLimitHealthIndicator|AutoConfiguration\\$(Health|EveryClient))\\.class";

    /** These name parts of Jedis that the jar leaves out, for settings that the library never gives them. */
    private static final String PARTLY_USED =
            ".*/shaded/jedis/(JedisClientConfig|DefaultJedisSocketFactory)\\.class|.*/(SocketSettings|Connector)\\.class";

    private final Set<String> broken = new TreeSet<>();
    private int checked;

    @Test
    void everythingThatTheLibraryRefersToExists() throws Exception {
        File library = new File(RateLimiter.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        try (JarFile jar = new JarFile(library)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName();
                boolean unused = SpringBootVersion.getVersion().startsWith("3.") && name.matches(BOOT_4_ONLY);
                if (name.endsWith(".class")
                        && !name.contains("/shaded/caffeine/")
                        && !name.matches(PARTLY_USED)
                        && !unused) {
                    check(new ClassReader(jar.getInputStream(entry)));
                } else if (name.matches(PARTLY_USED)) {
                    // The JVM's verifier must still find every class that it asks for.
                    Class.forName(name.replace(".class", "").replace('/', '.'));
                }
            }
        }
        assertThat(broken).isEmpty();
        assertThat(checked).isGreaterThan(1_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis.clients/jedis", "com.github.ben-manes.caffeine/caffeine"})
    void aScannerFindsTheVersionOfEachShadedLibrary(String library) throws Exception {
        String location = RateLimiter.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString();

        assertThat(new UrlResource("jar:" + location + "!/META-INF/maven/" + library + "/pom.properties")
                        .getContentAsString(StandardCharsets.UTF_8))
                .containsPattern("version=\\d+\\.\\d+");
    }

    private void check(ClassReader file) {
        char[] buffer = new char[file.getMaxStringLength()];
        for (int i = 1; i < file.getItemCount(); i++) {
            int item = file.getItem(i);
            int tag = item == 0 ? 0 : file.readByte(item - 1);
            try {
                if (tag == CLASS) {
                    load(file.readUTF8(item, buffer));
                } else if (tag == FIELD || tag == METHOD || tag == INTERFACE_METHOD) {
                    int member = file.getItem(file.readUnsignedShort(item + 2));
                    resolve(
                            load(file.readClass(item, buffer)),
                            file.readUTF8(member, buffer),
                            file.readUTF8(member + 2, buffer));
                }
            } catch (ReflectiveOperationException | LinkageError | TypeNotPresentException missing) {
                broken.add(file.getClassName() + ": " + missing);
            }
        }
        checkImplemented(ClassUtils.resolveClassName(file.getClassName().replace('/', '.'), null));
    }

    private void resolve(Class<?> owner, String name, String descriptor) throws NoSuchMethodException {
        checked++;
        // A method handle's calls have whatever signature the caller gives them.
        if (!owner.getPackageName().equals("java.lang.invoke")
                && lineage(owner).flatMap(LinkageTest::members).noneMatch((name + descriptor)::equals)) {
            throw new NoSuchMethodException(owner.getName() + "." + name + descriptor);
        }
    }

    /** An interface may have had a method on an older line that it has since dropped, or given a default. */
    private void checkImplemented(Class<?> type) {
        for (Method method : type.getMethods()) {
            if (!Modifier.isAbstract(type.getModifiers()) && Modifier.isAbstract(method.getModifiers())) {
                broken.add(type.getName() + " does not implement " + method);
            }
        }
    }

    private static Stream<Class<?>> lineage(Class<?> type) {
        Class<?> parent = type.isInterface() ? Object.class : type.getSuperclass();
        return Stream.concat(
                Stream.of(type),
                Stream.concat(Stream.ofNullable(parent), Arrays.stream(type.getInterfaces()))
                        .flatMap(LinkageTest::lineage));
    }

    private static Stream<String> members(Class<?> type) {
        return Stream.of(
                        Arrays.stream(type.getDeclaredMethods())
                                .map(each -> signature(each.getName(), each.getReturnType(), each.getParameterTypes())),
                        Arrays.stream(type.getDeclaredConstructors())
                                .map(each -> signature("<init>", void.class, each.getParameterTypes())),
                        Arrays.stream(type.getDeclaredFields())
                                .map(each -> each.getName() + each.getType().descriptorString()))
                .flatMap(each -> each);
    }

    private static String signature(String name, Class<?> result, Class<?>[] parameters) {
        return name + MethodType.methodType(result, parameters).descriptorString();
    }

    private static Class<?> load(String internalName) throws ClassNotFoundException {
        return Class.forName(internalName.replace('/', '.'), false, LinkageTest.class.getClassLoader());
    }
}
