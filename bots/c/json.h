/* A small JSON reader for the referee's messages. It expects valid JSON, and exits on what it cannot read.
 * A missing key or index gives a null value, so calls can be nested without checks. */
#ifndef JSON_H
#define JSON_H
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct Json {
    JsonKind kind;
    double number;      /* of a number; 1 or 0 for true or false */
    char *text;         /* of a string, in UTF-8 */
    int count;          /* of an array or object */
    struct Json *items; /* its elements or members */
    char *key;          /* the name of this value, if it is a member of an object */
} Json;

static const Json JSON_NOTHING = {JSON_NULL, 0, NULL, 0, NULL, NULL};

/* A member of an object. */
static inline const Json *json_get(const Json *object, const char *key) {
    for (int i = 0; object->kind == JSON_OBJECT && i < object->count; i++) {
        if (strcmp(object->items[i].key, key) == 0) return &object->items[i];
    }
    return &JSON_NOTHING;
}

/* An element of an array. */
static inline const Json *json_at(const Json *array, int index) {
    return index >= 0 && index < array->count ? &array->items[index] : &JSON_NOTHING;
}

/* Whether the value is this string. */
static inline int json_is(const Json *value, const char *text) {
    return value->kind == JSON_STRING && strcmp(value->text, text) == 0;
}

/* Release what json_parse returned. */
static inline void json_free(Json *value) {
    for (int i = 0; i < value->count; i++) json_free(&value->items[i]);
    free(value->items);
    free(value->text);
    free(value->key);
}

static inline void json_need(int condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "JSON reader: expected %s\n", what);
    exit(1);
}

/* Skip white space, and then `wanted` if it comes next. */
static inline int json_take(const char **at, const char *wanted) {
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, wanted, strlen(wanted)) != 0) return 0;
    *at += strlen(wanted);
    return 1;
}

static inline unsigned json_read_hex(const char **at) {
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        json_need(**at && strchr("0123456789abcdefABCDEF", **at), "four hex digits");
        digits[i] = *(*at)++;
    }
    return (unsigned)strtoul(digits, NULL, 16);
}

/* Turn the rest of a \u escape into UTF-8. A NUL or half a surrogate pair becomes U+FFFD. */
static inline char *json_read_unicode(const char **at, char *out) {
    static const unsigned char lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned code = json_read_hex(at);
    if ((code & 0xFC00) == 0xD800 && strncmp(*at, "\\u", 2) == 0) {
        const char *after = *at + 2;
        unsigned low = json_read_hex(&after);
        if ((low & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
            *at = after;
        }
    }
    if (code == 0 || (code >= 0xD800 && code <= 0xDFFF)) code = 0xFFFD;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(lead[more] | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

/* Read a string whose opening quote has been taken. */
static inline char *json_read_string(const char **at) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    const char *end = *at;
    while (*end && *end != '"') end += end[0] == '\\' && end[1] ? 2 : 1;
    json_need(*end == '"', "a closing quote");
    char *text = malloc((size_t)(end - *at) + 1), *out = text;
    json_need(text != NULL, "more memory");
    while (*at < end) {
        char next = *(*at)++;
        if (next != '\\') {
            *out++ = next;
        } else if ((next = *(*at)++) == 'u') {
            out = json_read_unicode(at, out);
        } else {
            const char *letter = strchr(letters, next);
            *out++ = letter ? controls[letter - letters] : next;
        }
    }
    *out = '\0';
    *at = end + 1;
    return text;
}

static inline Json json_read_value(const char **at);

/* Read an array or object whose opening bracket has been taken. */
static inline Json json_read_items(const char **at, JsonKind kind, const char *close) {
    Json value = JSON_NOTHING;
    int capacity = 0;
    value.kind = kind;
    while (!json_take(at, close)) {
        char *key = NULL;
        json_need(value.count == 0 || json_take(at, ","), "a comma");
        if (kind == JSON_OBJECT) {
            json_need(json_take(at, "\""), "a key");
            key = json_read_string(at);
            json_need(json_take(at, ":"), "a colon");
        }
        if (value.count == capacity) {
            capacity = 2 * capacity + 4;
            value.items = realloc(value.items, (size_t)capacity * sizeof(Json));
            json_need(value.items != NULL, "more memory");
        }
        value.items[value.count] = json_read_value(at);
        value.items[value.count++].key = key;
    }
    return value;
}

static inline Json json_read_value(const char **at) {
    Json value = JSON_NOTHING;
    if (json_take(at, "{")) return json_read_items(at, JSON_OBJECT, "}");
    if (json_take(at, "[")) return json_read_items(at, JSON_ARRAY, "]");
    if (json_take(at, "\"")) {
        value.kind = JSON_STRING;
        value.text = json_read_string(at);
    } else if (json_take(at, "true")) {
        value.kind = JSON_BOOL;
        value.number = 1;
    } else if (json_take(at, "false")) {
        value.kind = JSON_BOOL;
    } else if (!json_take(at, "null")) {
        char *end;
        value.kind = JSON_NUMBER;
        value.number = strtod(*at, &end);
        json_need(end != *at, "a value");
        *at = end;
    }
    return value;
}

/* The value on one line. A blank line is null. */
static inline Json json_parse(const char *line) {
    return line[strspn(line, " \t\r\n")] ? json_read_value(&line) : JSON_NOTHING;
}

#endif
