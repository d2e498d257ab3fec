// A small JSON reader for the referee's messages. It expects valid JSON.
// A missing key gives an empty value, so look-ups can be chained without checks.
#pragma once

#include <iomanip>
#include <istream>
#include <sstream>
#include <string>
#include <vector>

struct Json {
    std::string text;         // of a string
    double number = 0;        // of a number; true is 1, and false and null are 0
    std::vector<Json> items;  // the elements of an array, or the members of an object
    std::string key;          // of a member

    const Json &operator[](const std::string &wanted) const {
        static const Json missing{};
        for (const Json &member : items) {
            if (member.key == wanted) return member;
        }
        return missing;
    }

    static Json parse(const std::string &line) {
        std::istringstream in(line);
        return read_value(in);
    }

private:
    static Json read_value(std::istream &in) {
        Json value;
        if (take(in, '{')) {
            while (in && !take(in, '}')) {
                take(in, '"');
                std::string name = read_string(in);
                take(in, ':');
                value.items.push_back(read_value(in));
                value.items.back().key = name;
                take(in, ',');
            }
        } else if (take(in, '[')) {
            while (in && !take(in, ']')) {
                value.items.push_back(read_value(in));
                take(in, ',');
            }
        } else if (take(in, '"')) {
            value.text = read_string(in);
        } else if (take(in, 't')) {  // true
            value.number = 1;
            in.ignore(3);
        } else if (take(in, 'f')) {  // false
            in.ignore(4);
        } else if (take(in, 'n')) {  // null
            in.ignore(3);
        } else {
            in >> value.number;
        }
        return value;
    }

    // Read a string whose opening quote has been taken. The result is in UTF-8.
    static std::string read_string(std::istream &in) {
        static const std::string letters = "btnfr", meanings = "\b\t\n\f\r";
        std::string text;
        for (char next; in.get(next) && next != '"';) {
            if (next != '\\') {
                text += next;
            } else if (in.get(next) && next == 'u') {
                text += utf8(read_code_point(in));
            } else {
                std::size_t index = letters.find(next);
                text += index == std::string::npos ? next : meanings[index];
            }
        }
        return text;
    }

    // Read the digits of a Unicode escape. A character above U+FFFF is written as two such escapes.
    static unsigned long read_code_point(std::istream &in) {
        std::string digits;
        in >> std::setw(4) >> digits;
        unsigned long code = std::stoul(digits, nullptr, 16);
        if (code < 0xD800 || code > 0xDBFF || in.peek() != '\\') return code;
        in.ignore(2);
        return 0x10000 + ((code & 0x3FF) << 10) + (read_code_point(in) & 0x3FF);
    }

    static std::string utf8(unsigned long code) {
        static const unsigned first_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        std::string bytes(1, static_cast<char>(first_bits[more] | (code >> 6 * more)));
        while (more--) bytes += static_cast<char>(0x80 | ((code >> 6 * more) & 0x3F));
        return bytes;
    }

    // Skip white space, and then `wanted` if it comes next.
    static bool take(std::istream &in, char wanted) {
        return (in >> std::ws).peek() == wanted && in.ignore();
    }
};
