package io.github.verbs4j.testing;

import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** Marks a test that needs a device, and names the rigs that it can run on. */
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@Tag("device")
@ExtendWith(OnRig.Check.class)
public @interface OnRig {
    Rig[] value() default {Rig.MODEL, Rig.VM, Rig.HOST};

    /** Of the VMs, only the {@linkplain Rig#isMainVm main one}. */
    boolean mainVmOnly() default false;

    final class Check implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            OnRig rigs = AnnotationSupport.findAnnotation(context.getElement(), OnRig.class)
                    .orElse(null);
            boolean fits = rigs == null
                    || (List.of(rigs.value()).contains(Rig.current())
                            && !(rigs.mainVmOnly() && Rig.current() == Rig.VM && !Rig.isMainVm()));
            return fits
                    ? ConditionEvaluationResult.enabled("")
                    : ConditionEvaluationResult.disabled("not on " + Rig.current());
        }
    }
}
