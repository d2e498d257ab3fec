import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A small JSON reader for the referee's messages. It expects valid JSON, and throws on what it cannot read.
 * A missing key or index gives an empty value, so calls can be chained without checks.
 */
final class Json {
    private Object scalar;
    private final List<Json> items = new ArrayList<>();
    private final Map<String, Json> members = new LinkedHashMap<>();

    static Json parse(String line) {
        return new Reader(line).value();
    }

    /** A member of an object. */
    Json get(String key) {
        return members.containsKey(key) ? members.get(key) : new Json();
    }

    /** An element of an array. */
    Json at(int index) {
        return index >= 0 && index < items.size() ? items.get(index) : new Json();
    }

    List<Json> items() {
        return items;
    }

    Map<String, Json> members() {
        return members;
    }

    String text() {
        return scalar instanceof String ? (String) scalar : "";
    }

    double number() {
        return scalar instanceof Double ? (Double) scalar : 0;
    }

    boolean isTrue() {
        return Boolean.TRUE.equals(scalar);
    }

    private static final class Reader {
        private final String line;
        private int at;

        Reader(String line) {
            this.line = line;
        }

        Json value() {
            Json value = new Json();
            if (take("{")) {
                while (!take("}")) {
                    if (!value.members.isEmpty()) expect(",");
                    expect("\"");
                    String key = string();
                    expect(":");
                    value.members.put(key, value());
                }
            } else if (take("[")) {
                while (!take("]")) {
                    if (!value.items.isEmpty()) expect(",");
                    value.items.add(value());
                }
            } else if (take("\"")) {
                value.scalar = string();
            } else if (take("true")) {
                value.scalar = true;
            } else if (take("false")) {
                value.scalar = false;
            } else if (!take("null")) {
                int start = at;
                while (at < line.length() && "+-.0123456789eE".indexOf(line.charAt(at)) >= 0) at++;
                value.scalar = Double.valueOf(line.substring(start, at));
            }
            return value;
        }

        /** Read a string whose opening quote has been taken. */
        private String string() {
            StringBuilder text = new StringBuilder();
            for (char next; (next = line.charAt(at++)) != '"'; ) {
                if (next != '\\') {
                    text.append(next);
                } else if ((next = line.charAt(at++)) == 'u') {
                    text.append((char) Integer.parseInt(line.substring(at, at + 4), 16));
                    at += 4;
                } else {
                    int control = "bfnrt".indexOf(next);
                    text.append(control < 0 ? next : "\b\f\n\r\t".charAt(control));
                }
            }
            return text.toString();
        }

        /** Skip white space, and then `wanted` if it comes next. */
        private boolean take(String wanted) {
            while (at < line.length() && line.charAt(at) <= ' ') at++;
            if (!line.startsWith(wanted, at)) return false;
            at += wanted.length();
            return true;
        }

        private void expect(String wanted) {
            if (!take(wanted)) throw new IllegalArgumentException("JSON reader: expected " + wanted + " at " + at);
        }
    }
}
