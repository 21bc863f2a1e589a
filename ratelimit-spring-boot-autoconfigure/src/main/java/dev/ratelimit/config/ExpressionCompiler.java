package dev.ratelimit.config;

import dev.ratelimit.engine.Costs;
import dev.ratelimit.expression.BeanFailure;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.expression.ExpressionRoot;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.NativeDetector;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.ObjectUtils;

/** Compiles an application's expressions, and refuses those that cannot do what they seem to. */
final class ExpressionCompiler {

    private static final Log log = LogFactory.getLog(ExpressionCompiler.class);

    private final ConfigurableListableBeanFactory beans;
    private final SpelParserConfiguration configuration;
    private final StandardEvaluationContext context = new StandardEvaluationContext();

    ExpressionCompiler(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        // Compiled once warm, and interpreted again should the types change. A native image cannot define classes.
        SpelCompilerMode mode = NativeDetector.inNativeImage() ? SpelCompilerMode.OFF : SpelCompilerMode.MIXED;
        configuration = new SpelParserConfiguration(mode, beans.getBeanClassLoader());
        context.setBeanResolver(new BeanFactoryResolver(beans));
        context.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
    }

    /** Throws {@link IllegalArgumentException} with the cause and the fix. */
    Expression compile(String written, ExpressionKind kind, String policy) {
        SpelExpression spel = parse(written);
        ExpressionAnalysis analysis = new ExpressionAnalysis(spel.getAST(), kind, beans);
        Function<ExpressionRoot, ? extends @Nullable Object> evaluator = kind == ExpressionKind.KEY
                ? new KeyCompiler(this, beans).compile(spel.getAST())
                : evaluator(spel.getAST(), kind, Object.class);
        Expression expression = new Expression(
                spel.getExpressionString(),
                loggingFirstFailure(
                        evaluator,
                        analysis.callsBean,
                        "In rate limit policy '" + policy + "', the expression " + spel.getExpressionString()),
                analysis.names,
                analysis.variables,
                analysis.parameters,
                analysis.callsOut);
        if (expression.isConstant()) {
            checkConstant(spel, kind);
        }
        return expression;
    }

    private SpelExpression parse(String text) {
        if (text.isBlank()) {
            throw new IllegalArgumentException(
                    "It is empty. YAML reads an unquoted # as a comment: write ip rather than #ip, and quote \"#argument\".");
        }
        if (text.strip().startsWith("#{")) {
            throw new IllegalArgumentException("It is already an expression. Leave out the #{ and }.");
        }
        try {
            return new SpelExpressionParser(configuration).parseRaw(ExpressionAnalysis.spelledOut(text.strip()));
        } catch (ParseException | IllegalStateException e) {
            throw new IllegalArgumentException("It is not valid SpEL (" + e.getMessage() + "). Correct it.", e);
        }
    }

    /** Evaluates an expression, or a part of one, by SpEL. */
    Function<ExpressionRoot, @Nullable Object> evaluator(SpelNode node, ExpressionKind kind, Class<?> type) {
        SpelExpression spel = new SpelExpression(node.toStringAST(), (SpelNodeImpl) node, configuration);
        boolean usesArguments = !new ExpressionAnalysis(node, kind, beans).variables.isEmpty();
        return root -> {
            EvaluationContext variables = usesArguments ? new ArgumentContext(context, root) : context;
            return type == Object.class
                    ? ObjectUtils.unwrapOptional(spel.getValue(variables, root))
                    : spel.getValue(variables, root, type);
        };
    }

    private void checkConstant(SpelExpression spel, ExpressionKind kind) {
        Object value;
        try {
            value = spel.getValue(context, ExpressionRoot.empty());
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("It always fails (" + e.getMessage() + "). Correct it.", e);
        }
        if (value instanceof String inner && variesIfUnquoted(inner, kind)) {
            throw new IllegalArgumentException(
                    "The quotes make it one fixed text for every caller. Remove them, and write " + inner + ".");
        }
        if (kind == ExpressionKind.COST && Costs.of(value) < 0) {
            throw new IllegalArgumentException("It is not a whole number of 0 or more. Write one.");
        }
        if ((kind == ExpressionKind.WHEN || kind == ExpressionKind.REFUND_WHEN) && !(value instanceof Boolean)) {
            throw new IllegalArgumentException(
                    "It is neither true nor false. Write a condition, without inner quotes around it.");
        }
    }

    /** A properties file, unlike YAML, keeps the quotes around a value. */
    private boolean variesIfUnquoted(String text, ExpressionKind kind) {
        try {
            Expression unquoted = compile(text, kind, "");
            return !unquoted.isConstant() && !unquoted.is("global");
        } catch (IllegalArgumentException plainText) {
            return false;
        }
    }

    private static Function<ExpressionRoot, @Nullable Object> loggingFirstFailure(
            Function<ExpressionRoot, ? extends @Nullable Object> evaluator, boolean callsBean, String subject) {
        AtomicBoolean logged = new AtomicBoolean();
        return root -> {
            try {
                return evaluator.apply(root);
            } catch (RuntimeException failure) {
                if (!logged.getAndSet(true)) {
                    log.warn(subject + " failed with " + describe(failure) + ". Further failures are only counted.");
                }
                // SpEL's own complaints, such as of a null or a wrong type, come from what the caller sent.
                boolean ofBean = callsBean
                        && (!(failure instanceof SpelEvaluationException spel)
                                || spel.getMessageCode() == SpelMessage.EXCEPTION_DURING_PROPERTY_READ
                                || spel.getMessageCode() == SpelMessage.EXCEPTION_DURING_BEAN_RESOLUTION);
                throw ofBean ? new BeanFailure(subject + " failed", failure) : failure;
            }
        };
    }

    /** Leaves out the exception's message, which could quote a caller's key. */
    private static String describe(RuntimeException failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        if (cause instanceof SpelEvaluationException spel) {
            return spel.getMessageCode().name();
        }
        StackTraceElement[] trace = cause.getStackTrace();
        return cause.getClass().getName() + (trace.length == 0 ? "" : " at " + trace[0]);
    }
}
