// A Seven Up bot. Start by editing the two `choose` functions; each returns one of `legal`.
// Stdout belongs to the referee, so log with log.Println.
package main

import (
	"encoding/json"
	"io"
	"log"
	"math/rand"
	"os"
	"strings"
)

// Message has the fields that this bot reads. Add others as you need them, such as Events,
// which lists what has happened since our last turn: {"type":"pass","seat":2}.
type Message struct {
	Type    string
	Variant string
	Options struct{ Noise float64 }
	Seed    int64
	ID      int64
	Legal   []string
	View    View
}

// View is what our seat can see.
type View struct {
	Seat    int
	Hand    []string
	Lineups [][]int
	Discard []string
}

// rank is 1 for an Ace, up to 13 for a King. A card is its rank and then its suit, as in "TH".
func rank(card string) int {
	return strings.IndexByte("A23456789TJQK", card[0]) + 1
}

func distanceFromSeven(card string) int {
	if rank(card) < 7 {
		return 7 - rank(card)
	}
	return rank(card) - 7
}

// chooseHoldup lays the card that leads toward the farthest card of our own.
// view: {"seat":0,"hand":["2C","6H"],"rows":[{"suit":"H","low":7,"high":8}],"hand_sizes":[2,3]}
func chooseHoldup(legal []string, view View) string {
	best, bestReach := legal[0], 0
	for _, card := range legal {
		for _, own := range view.Hand {
			sameSide := own[1] == card[1] && (rank(own)-7)*(rank(card)-7) >= 0
			reach := distanceFromSeven(own) - distanceFromSeven(card)
			if sameSide && reach > bestReach {
				best, bestReach = card, reach
			}
		}
	}
	return best
}

// chooseLineup takes the top discard if our line-up lacks it.
// view: {"seat":0,"lineups":[[4,5],[]],"face_down":[[1,2],[3]],"discard":["KC"],"stock_size":36}
func chooseLineup(legal []string, view View) string {
	top := rank(view.Discard[len(view.Discard)-1])
	for _, placed := range view.Lineups[view.Seat] {
		if placed == top {
			return "stock"
		}
	}
	if top <= 7 {
		return "discard"
	}
	return "stock"
}

func main() {
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	choose, noise, random := chooseHoldup, 0.0, rand.New(rand.NewSource(0))
	for {
		var message Message
		if err := input.Decode(&message); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		switch message.Type {
		case "hello":
			if message.Variant == "lineup" {
				choose = chooseLineup
			}
			noise = message.Options.Noise
			output.Encode(map[string]any{"type": "ready"})
		case "start":
			random.Seed(message.Seed) // So that a game can be played again.
		case "turn":
			move := choose(message.Legal, message.View)
			if random.Float64() < noise {
				move = message.Legal[random.Intn(len(message.Legal))]
			}
			output.Encode(map[string]any{"id": message.ID, "move": move})
		case "bye":
			return
		} // Other messages, such as "end", need no answer.
	}
}
