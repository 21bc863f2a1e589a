package dev.ratelimit.config;

import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.key.Networks;
import dev.ratelimit.policy.Names;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;

/** What an expression refers to, found by walking its tree. A name that cannot exist is refused on the way. */
final class ExpressionAnalysis {

    private static final List<String> PROPERTIES =
            List.of("ip", "user", "client", "apiKey", "route", "method", "global", "principal", "request");
    private static final List<String> FUNCTIONS = List.of("header", "param", "pathVariable", "claim", "ipIn");

    /** The root's properties and methods. */
    final Set<String> names = new HashSet<>();

    /** The method arguments, without their {@code #}. */
    final Set<String> variables = new LinkedHashSet<>();

    /** The names written in {@code param(…)}. */
    final Set<String> parameters = new HashSet<>();

    /** Whether it calls a bean or a static method, which could read anything. */
    boolean callsOut;

    boolean callsBean;

    /** Whether it passes the whole root on, from which anything can be read. */
    private boolean usesRoot;

    private final ExpressionKind kind;
    private final ListableBeanFactory beans;

    /** Throws {@link IllegalArgumentException} with the cause and the fix. */
    ExpressionAnalysis(SpelNode tree, ExpressionKind kind, ListableBeanFactory beans) {
        this.kind = kind;
        this.beans = beans;
        visit(tree, true);
    }

    /** Whether its result could be the value of this name, though it may have read it under another. */
    boolean mayRead(String name) {
        List<String> sources = switch (name) {
            case "user" -> List.of("user", "client", "principal", "claim");
            case "ip" -> List.of("ip", "client");
            default -> List.of(name);
        };
        return usesRoot || !Collections.disjoint(names, sources);
    }

    /** A name that stands alone looks like any other setting's value, and is typed as loosely: IP, api-key. */
    static String spelledOut(String text) {
        return PROPERTIES.stream()
                .filter(name -> Names.uniform(name).equals(Names.uniform(text)))
                .findAny()
                .orElse(text);
    }

    /** A bare name is the root's only {@code atRoot}: inside a selection or projection it is an element's. */
    private void visit(SpelNode node, boolean atRoot) {
        if (node instanceof CompoundExpression) {
            visit(node.getChild(0), atRoot);
            for (int i = 1; i < node.getChildCount(); i++) {
                visitChildren(node.getChild(i), atRoot);
            }
            if (node.getChild(0) instanceof BeanReference bean && node.getChild(1) instanceof MethodReference call) {
                checkBeanMethod(bean.getName(), call, node.getChildCount() == 2);
            }
            return;
        }
        if (node instanceof PropertyOrFieldReference property && atRoot) {
            property(property.getName());
        } else if (node instanceof MethodReference call && atRoot) {
            function(call);
        } else if (node instanceof VariableReference) {
            variable(node.toStringAST().substring(1));
        } else if (node instanceof FunctionReference) {
            throw new IllegalArgumentException("No function takes a #. Write it as in header('X-Tenant').");
        } else if (node instanceof BeanReference bean) {
            bean(bean.getName());
        } else if (node instanceof Assign) {
            throw new IllegalArgumentException("A single = assigns. Compare with ==.");
        } else if (node instanceof TypeReference) {
            callsOut = true;
        }
        visitChildren(node, atRoot);
    }

    private void visitChildren(SpelNode node, boolean atRoot) {
        boolean overElements = node instanceof Selection || node instanceof Projection;
        for (int i = 0; i < node.getChildCount(); i++) {
            SpelNode child = node.getChild(i);
            boolean mapKey = node instanceof Indexer || (node instanceof InlineMap && i % 2 == 0);
            if (!(mapKey && child instanceof PropertyOrFieldReference)) {
                visit(child, atRoot && !overElements);
            }
        }
    }

    private void property(String name) {
        if (!PROPERTIES.contains(name) && !kind.extraNames().contains(name)) {
            throw unknown(name);
        }
        names.add(name);
    }

    private void function(MethodReference call) {
        String name = call.getName();
        if (!FUNCTIONS.contains(name)) {
            throw unknown(name + "()");
        }
        boolean takesRanges = name.equals("ipIn");
        if (call.getChildCount() == 0 || (call.getChildCount() > 1 && !takesRanges)) {
            throw new IllegalArgumentException(name + " takes one argument. Write it as " + name + "('…').");
        }
        if (name.equals("param") && call.getChild(0) instanceof StringLiteral parameter) {
            parameters.add(String.valueOf(parameter.getLiteralValue().getValue()));
        }
        for (int i = 0; takesRanges && i < call.getChildCount(); i++) {
            if (call.getChild(i) instanceof StringLiteral range) {
                Networks.parse(String.valueOf(range.getLiteralValue().getValue()));
            }
        }
        names.add(name);
    }

    private IllegalArgumentException unknown(String name) {
        String known = Stream.of(
                        PROPERTIES.stream(),
                        kind.extraNames().stream(),
                        FUNCTIONS.stream().map(each -> each + "('…')"))
                .flatMap(Function.identity())
                .collect(Collectors.joining(", "));
        return new IllegalArgumentException("'" + name + "' is not known here. Use " + known
                + ", a method's #argument or a @bean; text goes in 'quotes'.");
    }

    private void variable(String name) {
        usesRoot |= name.equals("root") || name.equals("this");
        if (name.equals("root")) {
            callsOut = true;
        } else if (!name.equals("this")) {
            variables.add(name);
        }
    }

    private void bean(String name) {
        if (!beans.containsBean(name)) {
            throw new IllegalArgumentException(
                    "There is no bean named '" + name + "'. Define it, or correct the name.");
        }
        callsOut = true;
        callsBean = true;
    }

    private void checkBeanMethod(String bean, MethodReference call, boolean resultUsedAsIs) {
        Class<?> type = beans.getType(bean, false);
        if (type == null || type == Object.class) {
            return;
        }
        List<Method> candidates = Arrays.stream(type.getMethods())
                .filter(method -> method.getName().equals(call.getName())
                        && (method.isVarArgs() || method.getParameterCount() == call.getChildCount()))
                .toList();
        if (resultUsedAsIs && !candidates.isEmpty() && candidates.stream().allMatch(ExpressionAnalysis::answersLater)) {
            throw new IllegalArgumentException(call.getName() + " returns a "
                    + candidates.get(0).getReturnType().getSimpleName()
                    + ", which an expression cannot wait for. Make it return the value itself.");
        }
        // A bean declared as an interface may turn out to have more methods.
        if (candidates.isEmpty() && !Modifier.isAbstract(type.getModifiers())) {
            throw new IllegalArgumentException("The bean '" + bean + "' has no public method " + call.getName()
                    + " with " + call.getChildCount() + " parameters. Add it, or correct the name.");
        }
    }

    private static boolean answersLater(Method method) {
        Class<?> result = method.getReturnType();
        return Future.class.isAssignableFrom(result)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null
                || CompletionStage.class.isAssignableFrom(result);
    }
}
