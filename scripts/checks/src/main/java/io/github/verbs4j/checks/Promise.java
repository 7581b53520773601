package io.github.verbs4j.checks;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The promise of compatibility: a program that follows the manual keeps working, unless the changelog explains why not.
 *
 * @param manual the text of the last release's README, manual and examples
 * @param changelog the text of CHANGELOG.md, whose section "Unreleased" is the one that counts
 */
record Promise(String manual, String changelog) {
    private static final Pattern UNRELEASED = Pattern.compile("(?ms)^## Unreleased$(.*?)(?=^## |\\z)");

    /** In a fact: a flag, a method other than a constructor, or a constant. */
    private static final Pattern MEMBER = Pattern.compile(
            "(?<!\\S)--?\\w[\\w-]*|(?<!\\w)(?!new\\()\\w+(?=\\()|(?<=static \\S{1,200} )[A-Z][A-Z_\\d]*\\b");

    /** Whether a line of {@link Api#breaks} may be recorded. */
    boolean allows(String change) {
        String name = nameIn(change);
        Matcher unreleased = UNRELEASED.matcher(changelog);
        return !mentions(manual, name) || (unreleased.find() && mentions(unreleased.group(1), name));
    }

    /** What a program that is broken would have written: the member that is lost, or else the type or the command. */
    static String nameIn(String change) {
        String[] parts = change.substring(2).split(": ", 2);
        Matcher member = MEMBER.matcher(parts[1]);
        boolean isDemand = parts[1].startsWith(Api.DEMAND);
        return !isDemand && member.find() ? member.group() : parts[0].replaceFirst(".*[.$ ]", "");
    }

    private static boolean mentions(String text, String name) {
        return Pattern.compile("(?<![\\w-])" + Pattern.quote(name) + "(?![\\w-])")
                .matcher(text)
                .find();
    }
}
