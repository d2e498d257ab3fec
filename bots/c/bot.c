/* A Seven Up bot. Start by editing the two `choose` functions; each returns one of `legal`.
 * Stdout belongs to the referee, so log with fprintf(stderr, ...). */
#define _POSIX_C_SOURCE 200809L /* for getline */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"

/* 1 for an Ace, up to 13 for a King. A card is its rank and then its suit, as in "TH". */
static int rank(const char *card) {
    static const char ranks[] = "A23456789TJQK";
    return (int)(strchr(ranks, card[0]) - ranks) + 1;
}

/* Lay the card that leads toward the farthest card of our own.
 * view: {"seat":0,"hand":["2C","6H"],"rows":[{"suit":"H","low":7,"high":8}],"hand_sizes":[2,3]} */
static const char *choose_holdup(const Json *legal, const Json *view) {
    const Json *hand = json_get(view, "hand");
    const char *best = json_at(legal, 0)->text;
    int best_reach = 0;
    for (int i = 0; i < legal->count; i++) {
        const char *card = json_at(legal, i)->text;
        for (int j = 0; j < hand->count; j++) {
            const char *own = json_at(hand, j)->text;
            int same_side = own[1] == card[1] && (rank(own) - 7) * (rank(card) - 7) >= 0;
            int reach = abs(rank(own) - 7) - abs(rank(card) - 7);
            if (same_side && reach > best_reach) {
                best = card;
                best_reach = reach;
            }
        }
    }
    return best;
}

/* Take the top discard if our line-up lacks it.
 * view: {"seat":0,"lineups":[[4,5],[]],"face_down":[[1,2],[3]],"discard":["KC"],"stock_size":36} */
static const char *choose_lineup(const Json *legal, const Json *view) {
    (void)legal; /* always "stock" and "discard" */
    const Json *discard = json_get(view, "discard");
    const Json *lineup = json_at(json_get(view, "lineups"), (int)json_get(view, "seat")->number);
    int top = rank(json_at(discard, discard->count - 1)->text);
    for (int i = 0; i < lineup->count; i++) {
        if (json_at(lineup, i)->number == top) return "stock";
    }
    return top <= 7 ? "discard" : "stock";
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    int is_lineup = 0, done = 0;
    double noise = 0;
    while (!done && getline(&line, &capacity, stdin) != -1) {
        Json message = json_parse(line);
        const Json *type = json_get(&message, "type");
        if (json_is(type, "hello")) {
            is_lineup = json_is(json_get(&message, "variant"), "lineup");
            noise = json_get(json_get(&message, "options"), "noise")->number;
            puts("{\"type\":\"ready\"}");
        } else if (json_is(type, "start")) {
            srand((unsigned)json_get(&message, "seed")->number); /* So that a game can be played again. */
        } else if (json_is(type, "turn")) {
            /* The member "events" lists what has happened since our last turn, such as {"type":"pass","seat":2}. */
            const Json *legal = json_get(&message, "legal"), *view = json_get(&message, "view");
            const char *move = is_lineup ? choose_lineup(legal, view) : choose_holdup(legal, view);
            if (rand() < noise * RAND_MAX) move = json_at(legal, rand() % legal->count)->text;
            printf("{\"id\":%.0f,\"move\":\"%s\"}\n", json_get(&message, "id")->number, move);
        } else if (json_is(type, "bye")) {
            done = 1;
        } /* Other messages, such as "end", need no answer. */
        fflush(stdout); /* Without the flush, the referee never sees the line. */
        json_free(&message);
    }
    free(line);
    return 0;
}
