package dev.ratelimit.aot;

import dev.ratelimit.aop.LimitAnnotations;
import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.util.ClassUtils;

/** Keeps what an annotation names in text: fallback methods, and the properties of arguments that expressions read. */
final class LimitedBeanHints implements BeanRegistrationAotProcessor {

    @Override
    public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        Class<?> type = ClassUtils.getUserClass(bean.getBeanClass());
        List<Method> limited = LimitAnnotations.mayBeOn(type) ? LimitAnnotations.limitedMethods(type) : List.of();
        return limited.isEmpty()
                ? null
                : (generation, code) ->
                        register(type, limited, generation.getRuntimeHints().reflection());
    }

    private static void register(Class<?> type, List<Method> limited, ReflectionHints hints) {
        for (Class<?> owner = type; owner != null && owner != Object.class; owner = owner.getSuperclass()) {
            hints.registerType(owner, MemberCategory.INVOKE_DECLARED_METHODS);
        }
        BindingReflectionHintsRegistrar properties = new BindingReflectionHintsRegistrar();
        limited.forEach(method -> properties.registerReflectionHints(hints, method.getGenericParameterTypes()));
    }
}
