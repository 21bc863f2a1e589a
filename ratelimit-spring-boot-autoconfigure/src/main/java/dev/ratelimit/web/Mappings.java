package dev.ratelimit.web;

import java.util.List;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.util.function.SingletonSupplier;

/** A web stack's handler mappings, as its dispatcher finds them. */
public final class Mappings {

    private Mappings() {}

    /** Looked up at first use, since they are made after the filters. */
    public static <T> SingletonSupplier<List<T>> of(Class<T> type, ListableBeanFactory beans) {
        return SingletonSupplier.of(() -> BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, type).values().stream()
                .sorted(AnnotationAwareOrderComparator.INSTANCE)
                .toList());
    }
}
