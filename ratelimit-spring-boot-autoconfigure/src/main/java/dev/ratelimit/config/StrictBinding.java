package dev.ratelimit.config;

import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Binds as Spring Boot does, but notes every bad value and unknown name instead of stopping at one or ignoring it. */
final class StrictBinding implements BindHandler {

    private static final ConfigurationPropertyName POLICIES = ConfigurationPropertyName.of("ratelimit.policies");
    private static final Pattern MISPLACED =
            Pattern.compile("(?:spring|server|management)\\.rate-?limit\\.(?:policies|redis)\\.");
    private static final Pattern SERVICE_LINK =
            Pattern.compile(".*\\.(?:service\\.host|name|(?:port|env)(?:[.\\[].*)?)");
    private static final Pattern INDEX_OR_SEPARATOR = Pattern.compile("\\[[0-9]+]|[^A-Za-z0-9]");

    private final Problems problems;
    private final UnaryOperator<String> place;
    private final Set<String> read = new HashSet<>();
    private final Set<String> sections = new HashSet<>();
    private final Set<String> settings = new HashSet<>();

    /** {@code place} turns a property's name into where the user wrote it. */
    StrictBinding(Problems problems, UnaryOperator<String> place) {
        this.problems = problems;
        this.place = place;
    }

    <T> T bind(Binder binder, String prefix, Class<T> type) {
        return binder.bindOrCreate(prefix, Bindable.of(type), this);
    }

    @Override
    public <T> Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        Class<?> type = target.getType().toClass();
        if ((type.isRecord() && type != PolicyProperties.class) || type == Map.class) {
            sections.add(uniform(name));
        }
        settings.add(uniform(name));
        return target;
    }

    @Override
    public Object onSuccess(ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        ConfigurationProperty property = context.getConfigurationProperty();
        if (property != null) {
            read.add(uniform(property.getName()));
        }
        return result;
    }

    @Override
    public @Nullable Object onFailure(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error) {
        ConfigurationProperty property = context.getConfigurationProperty();
        boolean own = property != null && uniform(property.getName()).equals(uniform(name));
        Object value = property != null && own ? property.getValue() : null;
        read.add(uniform(name));
        if (!("".equals(String.valueOf(value)) && sections.contains(uniform(name)))) {
            // What stands where a section belongs may be a URL with a password.
            boolean secret = Set.of("ratelimit.redis", "ratelimit.key-secret").contains(name.toString())
                    || String.valueOf(value).contains("://");
            problems.add(place.apply(name.toString()), secret ? null : value, expectation(target.getType()));
        }
        return null;
    }

    private static String expectation(ResolvableType target) {
        Class<?> type = Collection.class.isAssignableFrom(target.toClass())
                ? target.asCollection().getGeneric().toClass()
                : target.toClass();
        if (type.isEnum()) {
            return "It is not one of the choices. Use "
                    + Arrays.stream(type.getEnumConstants())
                            .map(choice -> Spelling.of((Enum<?>) choice))
                            .collect(Collectors.joining(", "))
                    + ".";
        } else if (type.isRecord()) {
            return "It is a section, not a value. Put its properties under it: " + names(type) + ".";
        } else if (type == Map.class) {
            return "It is a section, not a value. Put name: value pairs under it.";
        } else if (type == Duration.class) {
            return "It is not a duration. Write one such as 250ms.";
        } else if (type == boolean.class || type == Boolean.class) {
            return "It is neither true nor false. Write one of them.";
        }
        return type == String.class
                ? "It is not text, or a list of it. Put it in quotes."
                : "It is not a whole number. Write one.";
    }

    /** Call after binding. */
    void reportUnknown(Iterable<ConfigurationPropertySource> sources, String prefix) {
        ConfigurationPropertyName root = ConfigurationPropertyName.of(prefix);
        for (ConfigurationPropertySource source : sources) {
            if (source instanceof IterableConfigurationPropertySource names) {

                boolean variables = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
                names.stream()
                        .filter(name -> root.isAncestorOf(name) && !(variables && isServiceLink(name)))
                        .filter(name -> !read.contains(uniform(name)) && !isBlankSetting(source, name))
                        .forEach(name -> problems.add(name.toString(), null, unknown(name)));
                names.stream()
                        .filter(name -> MISPLACED.matcher(name.toString()).lookingAt())
                        .forEach(name -> problems.add(
                                name.toString(), null, "Nothing reads it there. Move ratelimit to the top level."));
            }
        }
    }

    /** Kubernetes and Docker define RATELIMIT_PORT and the like for a service whose name begins so. */
    private static boolean isServiceLink(ConfigurationPropertyName name) {
        return !POLICIES.isAncestorOf(name)
                && SERVICE_LINK.matcher(name.toString()).matches();
    }

    /** An empty section, or an optional setting left empty, as a placeholder's default often is. */
    private boolean isBlankSetting(ConfigurationPropertySource source, ConfigurationPropertyName name) {
        ConfigurationProperty property = source.getConfigurationProperty(name);
        return property != null
                && property.getValue().toString().isEmpty()
                && (POLICIES.isAncestorOf(name) ? sections : settings).contains(uniform(name));
    }

    private static String unknown(ConfigurationPropertyName name) {
        if (!POLICIES.isAncestorOf(name)) {
            return "There is no such property. Use one of: " + names(RateLimitProperties.class) + "; under redis: "
                    + names(RateLimitProperties.Redis.class) + ".";
        }
        if (name.getNumberOfElements() > 4
                && name.getElement(3, ConfigurationPropertyName.Form.UNIFORM).equals("key")) {
            return "YAML read the key as a structure. Quote it, as in key: \"{client, route}\".";
        }
        return "A policy has no such property. Use one of: " + names(PolicyProperties.class)
                + ". Inside { }, put a list in [ ] or quotes.";
    }

    private static String names(Class<?> record) {
        return Arrays.stream(record.getRecordComponents())
                .map(RecordComponent::getName)
                .map(DataObjectPropertyName::toDashedForm)
                .collect(Collectors.joining(", "));
    }

    /** The same for every spelling of a name, and for every element of a list. */
    private static String uniform(ConfigurationPropertyName name) {
        return INDEX_OR_SEPARATOR.matcher(name.toString()).replaceAll("").toLowerCase(Locale.ROOT);
    }
}
