package io.github.verbs4j.checks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** Adds up the JUnit reports of the rigs. Arguments: [--every-test] REPORTS RIG=STATUS... */
final class Tally {
    private static final int CAUSE_LINES = 5;
    private static final int CAUSE_COLUMNS = 200;

    private final Set<String> seen = new TreeSet<>();
    private final Set<String> ran = new HashSet<>();
    private final List<String> failures = new ArrayList<>();
    private int passed;

    private Tally() {}

    static void main(String[] arguments) throws Exception {
        List<String> rest = new ArrayList<>(List.of(arguments));
        boolean everyTest = rest.remove("--every-test");
        Path reports = Path.of(rest.removeFirst());
        Tally tally = new Tally();
        for (String outcome : rest) {
            String[] parts = outcome.split("=", 2);
            tally.add(parts[0], parts[1], reports.resolve(parts[0], "TEST-junit-jupiter.xml"));
        }
        tally.seen.removeAll(tally.ran);
        if (everyTest) {
            tally.seen.forEach(test -> tally.failures.add(test + " was skipped on every rig"));
            tally.seen.clear();
        }
        tally.failures.forEach(failure -> System.out.println("FAILED " + failure));
        System.out.println(
                tally.passed + " passed, " + tally.failures.size() + " failed, " + tally.seen.size() + " skipped");
        System.exit(tally.failures.isEmpty() && tally.passed > 0 ? 0 : 1);
    }

    private void add(String rig, String status, Path report) throws Exception {
        int failedBefore = failures.size();
        int passedBefore = passed;
        if (Files.exists(report)) {
            NodeList cases = DocumentBuilderFactory.newInstance()
                    .newDocumentBuilder()
                    .parse(report.toFile())
                    .getElementsByTagName("testcase");
            for (int i = 0; i < cases.getLength(); i++) {
                add(rig, (Element) cases.item(i));
            }
        }
        if (failures.size() == failedBefore && (!status.equals("0") || !Files.exists(report))) {
            failures.add(rig + " ended with status " + status);
        }
        System.out.println(rig + ": " + (passed - passedBefore) + " ok, " + (failures.size() - failedBefore) + " not");
    }

    private void add(String rig, Element test) {
        // A parameterised test that is skipped has one entry, without its cases' numbers.
        String name =
                test.getAttribute("classname") + "." + test.getAttribute("name").replaceFirst("\\(.*", "");
        seen.add(name);
        if (has(test, "skipped")) {
            return;
        }
        ran.add(name);
        // A parameterised class that is skipped has one entry, under its own name.
        String type = test.getAttribute("classname");
        ran.add(type + "." + type);
        if (has(test, "failure") || has(test, "error")) {
            failures.add(name + " on " + rig + cause(test));
        } else {
            passed++;
        }
    }

    /** The first lines of a failure's trace, and its causes, for a reader who sees only the end of the log. */
    private static String cause(Element test) {
        String trace = test.getElementsByTagName(has(test, "failure") ? "failure" : "error")
                .item(0)
                .getTextContent();
        return trace.lines()
                .filter(line -> !line.isBlank() && !line.startsWith("\t"))
                .limit(CAUSE_LINES)
                .map(line -> "\n    " + line.substring(0, Math.min(line.length(), CAUSE_COLUMNS)))
                .collect(Collectors.joining());
    }

    private static boolean has(Element test, String child) {
        return test.getElementsByTagName(child).getLength() > 0;
    }
}
