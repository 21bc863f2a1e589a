package dev.ratelimit.expression;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/** Parses an application's expressions. */
public final class Expressions {

    private final ConfigurableListableBeanFactory beans;
    private final SpelExpressionParser parser;
    private final StandardEvaluationContext context = new StandardEvaluationContext();

    public Expressions(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        // Compiled once warm, and interpreted again should the types change.
        parser = new SpelExpressionParser(
                new SpelParserConfiguration(SpelCompilerMode.MIXED, beans.getBeanClassLoader()));
        context.setBeanResolver(new BeanFactoryResolver(beans));
        context.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
    }

    /** Throws {@link IllegalArgumentException} with the cause and the fix. */
    public Expression parse(String text, Purpose purpose) {
        if (text.isBlank()) {
            throw new IllegalArgumentException(
                    "It is empty. YAML reads an unquoted # as a comment: write ip rather than #ip, and quote \"#argument\".");
        }
        if (text.strip().startsWith("#{")) {
            throw new IllegalArgumentException("It is already an expression. Leave out the #{ and }.");
        }
        SpelExpression spel;
        try {
            spel = parser.parseRaw(Usage.spelledOut(text.strip()));
        } catch (ParseException | IllegalStateException e) {
            throw new IllegalArgumentException("It is not valid SpEL (" + e.getMessage() + "). Correct it.", e);
        }
        return new Expression(spel, new Usage(spel.getAST(), purpose, beans), context);
    }
}
