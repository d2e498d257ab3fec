//! A Seven Up bot. Start by editing the two `choose` functions; each returns one of `legal`.
//! Stdout belongs to the referee, so log with `eprintln!`.

mod json;

use json::Json;
use std::io::{self, BufRead, Write};

/// 1 for an Ace, up to 13 for a King. A card is its rank and then its suit, as in "TH".
fn rank(card: &str) -> i32 {
    "A23456789TJQK".find(&card[..1]).expect("a card") as i32 + 1
}

/// Lay the card that leads toward the farthest card of our own.
/// view: {"seat":0,"hand":["2C","6H"],"rows":[{"suit":"H","low":7,"high":8}],"hand_sizes":[2,3]}
fn choose_holdup<'a>(legal: &[&'a str], view: &Json) -> &'a str {
    let (mut best, mut best_reach) = (legal[0], 0);
    for &card in legal {
        for own in view.get("hand").items().iter().map(Json::text) {
            let same_side = own[1..] == card[1..] && (rank(own) - 7) * (rank(card) - 7) >= 0;
            let reach = (rank(own) - 7).abs() - (rank(card) - 7).abs();
            if same_side && reach > best_reach {
                best = card;
                best_reach = reach;
            }
        }
    }
    best
}

/// Take the top discard if our line-up lacks it.
/// view: {"seat":0,"lineups":[[4,5],[]],"face_down":[[1,2],[3]],"discard":["KC"],"stock_size":36}
fn choose_lineup<'a>(_legal: &[&'a str], view: &Json) -> &'a str {
    let top = rank(view.get("discard").items().last().expect("a discard").text());
    let lineup = view.get("lineups").at(view.get("seat").number() as usize);
    if top <= 7 && !lineup.items().iter().any(|placed| placed.number() as i32 == top) {
        "discard"
    } else {
        "stock"
    }
}

/// From 0 up to 1. It follows from the game's seed, so a game can be played again.
fn random(state: &mut u64) -> f64 {
    *state = *state * 48271 % 2147483647;
    *state as f64 / 2147483647.0
}

fn main() -> io::Result<()> {
    let (mut is_lineup, mut noise, mut state) = (false, 0.0, 1);
    for line in io::stdin().lock().lines() {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        let message = Json::parse(&line).expect("a line of JSON");
        match message.get("type").text() {
            "hello" => {
                is_lineup = message.get("variant").text() == "lineup";
                noise = message.get("options").get("noise").number();
                println!(r#"{{"type":"ready"}}"#);
            }
            "start" => state = message.get("seed").number() as u64 % 2147483646 + 1,
            "turn" => {
                // The member "events" lists what has happened since our last turn, such as {"type":"pass","seat":2}.
                let legal: Vec<&str> = message.get("legal").items().iter().map(Json::text).collect();
                let choose = if is_lineup { choose_lineup } else { choose_holdup };
                let mut chosen = choose(&legal, message.get("view"));
                if random(&mut state) < noise {
                    chosen = legal[(random(&mut state) * legal.len() as f64) as usize];
                }
                println!(r#"{{"id":{},"move":"{}"}}"#, message.get("id").number(), chosen);
            }
            "bye" => break,
            _ => {} // Other messages, such as "end", need no answer.
        }
        io::stdout().flush()?; // Without the flush, the referee may never see the line.
    }
    Ok(())
}
