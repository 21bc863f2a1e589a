package dev.ratelimit.aot;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Caffeine loads classes and fields by name, and its published metadata does not know the names of our shaded copy. */
final class CaffeineRuntimeHints implements RuntimeHintsRegistrar {

    /** The generated caches and entries with strong keys and values, and the classes that have variable handles. */
    private static final Pattern REFLECTED = Pattern.compile(
            "[SP]S[A-Z]*|(BLC|BB)Header\\$.*|BaseMpscLinkedArrayQueue\\w+Fields|StripedBuffer|(Un)?[Bb]oundedLocalCache");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        for (Resource file : classFiles(loader)) {
            String name = StringUtils.stripFilenameExtension(String.valueOf(file.getFilename()));
            if (REFLECTED.matcher(name).matches()) {
                Class<?> type = ClassUtils.resolveClassName(Caffeine.class.getPackageName() + "." + name, loader);
                hints.reflection().registerType(type, MemberCategory.INVOKE_DECLARED_CONSTRUCTORS);
                for (Field field : type.getDeclaredFields()) {
                    hints.reflection().registerField(field);
                }
            }
        }
    }

    private static Resource[] classFiles(@Nullable ClassLoader loader) {
        try {
            return new PathMatchingResourcePatternResolver(loader)
                    .getResources("classpath*:" + ClassUtils.classPackageAsResourcePath(Caffeine.class) + "/*.class");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
