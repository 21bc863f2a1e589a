package dev.ratelimit.engine;

import dev.ratelimit.policy.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Every policy of the application, those declared inline included. */
public final class PolicyRegistry {

    private final Map<String, Policy> byName = new ConcurrentHashMap<>();
    private final Map<String, Policy> byUniformName = new ConcurrentHashMap<>();
    private final List<Policy> inOrder = new CopyOnWriteArrayList<>();
    private final List<Consumer<Policy>> listeners = new ArrayList<>();

    /** False if the name is taken. */
    public synchronized boolean add(Policy policy) {
        String name = policy.name();
        if (byName.putIfAbsent(name, policy) != null) {
            return false;
        }
        byUniformName.putIfAbsent(Names.uniform(name), policy);
        inOrder.add(policy);
        listeners.forEach(listener -> listener.accept(policy));
        return true;
    }

    public @Nullable Policy find(String name) {
        Policy policy = byName.get(name);
        return policy != null ? policy : byUniformName.get(Names.uniform(name));
    }

    /** Throws {@link IllegalArgumentException}, with the fix, if there is none. */
    public Policy get(String name) {
        Policy policy = find(name);
        if (policy == null) {
            String known = inOrder.stream().limit(20).map(each -> each.name()).collect(Collectors.joining(", "));
            throw new IllegalArgumentException("There is no policy named '" + name + "'. Define ratelimit.policies."
                    + name + (known.isEmpty() ? "." : ", or use one of: " + known + "."));
        }
        return policy;
    }

    public List<Policy> all() {
        return Collections.unmodifiableList(inOrder);
    }

    /** Tells of each policy there is, and of each that a bean created later brings. */
    public synchronized void subscribe(Consumer<Policy> listener) {
        listeners.add(listener);
        inOrder.forEach(listener);
    }
}
