package io.github.verbs4j.tool.report;

import io.github.verbs4j.tool.measure.Result;
import java.util.List;

/**
 * A finished test.
 *
 * @param inline the largest message that was sent inline
 * @param verified how many payloads the two ends checked
 */
public record Run(Setup setup, int inline, List<Result> results, long verified) {}
