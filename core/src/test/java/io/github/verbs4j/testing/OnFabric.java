package io.github.verbs4j.testing;

import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Names the fabrics that a test can run on. */
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith(OnFabric.Check.class)
public @interface OnFabric {
    Fabric[] value() default {Fabric.USUAL, Fabric.INFINIBAND, Fabric.EFA};

    Fabric[] except() default {};

    final class Check implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            boolean fits = AnnotationSupport.findAnnotation(context.getElement(), OnFabric.class)
                    .map(fabrics -> List.of(fabrics.value()).contains(Fabric.current())
                            && !List.of(fabrics.except()).contains(Fabric.current()))
                    .orElse(true);
            return fits
                    ? ConditionEvaluationResult.enabled("")
                    : ConditionEvaluationResult.disabled("not on " + Fabric.current());
        }
    }
}
