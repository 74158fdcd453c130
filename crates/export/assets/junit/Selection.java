package apitests;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Values from a JSON body. Each question asks whether at least one is so. */
record Selection(List<JsonNode> values) {
    /** What a JSON pointer selects, with a star for every item of an array. */
    static Selection of(JsonNode root, String pointer) {
        List<JsonNode> values = new ArrayList<>(List.of(root));
        for (String escaped : List.of(pointer.split("/", -1)).stream().skip(1).toList()) {
            String key = escaped.replace("~1", "/").replace("~0", "~");
            List<JsonNode> children = new ArrayList<>();
            for (JsonNode value : values) {
                if (value.isArray() && key.equals("*")) {
                    value.forEach(children::add);
                } else {
                    boolean indexed = value.isArray() && key.matches("\\d{1,9}");
                    children.add(indexed ? value.path(Integer.parseInt(key)) : value.path(key));
                }
            }
            values = children;
        }
        values.removeIf(JsonNode::isMissingNode);
        return new Selection(values);
    }

    boolean isType(String name) {
        if (name.equals("fraction")) {
            return any(value -> value.isNumber() && value.doubleValue() % 1 != 0);
        }
        return any(value -> value.getNodeType().name().equalsIgnoreCase(name));
    }

    boolean hasMember(String key) {
        return any(value -> value.has(key));
    }

    boolean lacks(String key) {
        return any(value -> value.isObject() && !value.has(key));
    }

    boolean isEqualTo(Object expected) {
        return any(value -> same(value, tree(expected)));
    }

    boolean isNoneOf(Object allowed) {
        return any(value -> tree(allowed).valueStream().noneMatch(other -> same(value, other)));
    }

    boolean isBelow(Object bound) {
        return any(value -> value.isNumber() && value.doubleValue() < tree(bound).doubleValue());
    }

    boolean isAbove(Object bound) {
        return any(value -> value.isNumber() && value.doubleValue() > tree(bound).doubleValue());
    }

    boolean isShorterThan(Number bound) {
        return anyLength(length -> length < bound.doubleValue());
    }

    boolean isLongerThan(Number bound) {
        return anyLength(length -> length > bound.doubleValue());
    }

    boolean doesNotMatch(String pattern) {
        Pattern expression = Pattern.compile(pattern, Pattern.UNICODE_CHARACTER_CLASS);
        return any(value -> value.isTextual() && !expression.matcher(value.textValue()).find());
    }

    private boolean any(Predicate<JsonNode> test) {
        return values.stream().anyMatch(test);
    }

    private boolean anyLength(IntPredicate test) {
        return any(value -> value.isArray() && test.test(value.size())
                || value.isTextual() && test.test((int) value.textValue().codePoints().count()));
    }

    private static JsonNode tree(Object value) {
        return Support.fromJson(Support.inJson(value));
    }

    private static boolean same(JsonNode one, JsonNode other) {
        return one.isNumber() && other.isNumber() ? one.doubleValue() == other.doubleValue() : one.equals(other);
    }
}
