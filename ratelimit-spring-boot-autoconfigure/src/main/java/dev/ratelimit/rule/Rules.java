package dev.ratelimit.rule;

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
public final class Rules {

    private final Map<String, Rule> byName = new ConcurrentHashMap<>();
    private final Map<String, Rule> byUniformName = new ConcurrentHashMap<>();
    private final List<Rule> inOrder = new CopyOnWriteArrayList<>();
    private final List<Consumer<Rule>> listeners = new ArrayList<>();

    /** False if the name is taken. */
    public synchronized boolean add(Rule rule) {
        String name = rule.policy().name();
        if (byName.putIfAbsent(name, rule) != null) {
            return false;
        }
        byUniformName.putIfAbsent(Names.uniform(name), rule);
        inOrder.add(rule);
        listeners.forEach(listener -> listener.accept(rule));
        return true;
    }

    public @Nullable Rule find(String name) {
        Rule rule = byName.get(name);
        return rule != null ? rule : byUniformName.get(Names.uniform(name));
    }

    /** Throws {@link IllegalArgumentException}, with the fix, if there is none. */
    public Rule get(String name) {
        Rule rule = find(name);
        if (rule == null) {
            String known =
                    inOrder.stream().limit(20).map(each -> each.policy().name()).collect(Collectors.joining(", "));
            throw new IllegalArgumentException("There is no policy named '" + name + "'. Define ratelimit.policies."
                    + name + (known.isEmpty() ? "." : ", or use one of: " + known + "."));
        }
        return rule;
    }

    public List<Rule> all() {
        return Collections.unmodifiableList(inOrder);
    }

    /** Tells of each rule there is, and of each that a bean created later brings. */
    public synchronized void subscribe(Consumer<Rule> listener) {
        listeners.add(listener);
        inOrder.forEach(listener);
    }
}
