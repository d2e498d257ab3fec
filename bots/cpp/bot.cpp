// A Seven Up bot. Start by editing the two `choose` functions; each returns one of `legal`.
// Stdout belongs to the referee, so log with std::cerr.
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>

#include "json.hpp"

// 1 for an Ace, up to 13 for a King. A card is its rank and then its suit, as in "TH".
int rank(const std::string &card) {
    return static_cast<int>(std::string("A23456789TJQK").find(card[0])) + 1;
}

// Lay the card that leads toward the farthest card of our own.
// view: {"seat":0,"hand":["2C","6H"],"rows":[{"suit":"H","low":7,"high":8}],"hand_sizes":[2,3]}
std::string choose_holdup(const Json &legal, const Json &view) {
    std::string best = legal.items[0].text;
    int best_reach = 0;
    for (const Json &card : legal.items) {
        for (const Json &own : view["hand"].items) {
            bool same_side = own.text[1] == card.text[1] && (rank(own.text) - 7) * (rank(card.text) - 7) >= 0;
            int reach = std::abs(rank(own.text) - 7) - std::abs(rank(card.text) - 7);
            if (same_side && reach > best_reach) {
                best = card.text;
                best_reach = reach;
            }
        }
    }
    return best;
}

// Take the top discard if our line-up lacks it. `legal` is always "stock" and "discard".
// view: {"seat":0,"lineups":[[4,5],[]],"face_down":[[1,2],[3]],"discard":["KC"],"stock_size":36}
std::string choose_lineup([[maybe_unused]] const Json &legal, const Json &view) {
    int top = rank(view["discard"].items.back().text);
    int seat = static_cast<int>(view["seat"].number);
    for (const Json &placed : view["lineups"].items[seat].items) {
        if (placed.number == top) return "stock";
    }
    return top <= 7 ? "discard" : "stock";
}

int main() {
    bool is_lineup = false;
    double noise = 0;
    std::mt19937 random;
    for (std::string line; std::getline(std::cin, line);) {
        const Json message = Json::parse(line);
        const std::string &type = message["type"].text;
        if (type == "hello") {
            is_lineup = message["variant"].text == "lineup";
            noise = message["options"]["noise"].number;
            std::cout << R"({"type":"ready"})" << std::endl;  // std::endl flushes, so that the referee sees the line.
        } else if (type == "start") {
            random.seed(static_cast<unsigned>(message["seed"].number));  // So that a game can be played again.
        } else if (type == "turn") {
            // The member "events" lists what has happened since our last turn, such as {"type":"pass","seat":2}.
            const Json &legal = message["legal"];
            std::string move = (is_lineup ? choose_lineup : choose_holdup)(legal, message["view"]);
            if (random() < noise * random.max()) move = legal.items[random() % legal.items.size()].text;
            long long id = static_cast<long long>(message["id"].number);
            std::cout << R"({"id":)" << id << R"(,"move":")" << move << R"("})" << std::endl;
        } else if (type == "bye") {
            break;
        }  // Other messages, such as "end", need no answer.
    }
}
