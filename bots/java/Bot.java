import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Random;

/**
 * A Seven Up bot. Start by editing the two `choose` methods; each returns one of `legal`.
 * Stdout belongs to the referee, so log with System.err.
 */
public class Bot {
    /** 1 for an Ace, up to 13 for a King. A card is its rank and then its suit, as in "TH". */
    static int rank(String card) {
        return "A23456789TJQK".indexOf(card.charAt(0)) + 1;
    }

    /**
     * Lay the card that leads toward the farthest card of our own.
     * view: {"seat":0,"hand":["2C","6H"],"rows":[{"suit":"H","low":7,"high":8}],"hand_sizes":[2,3]}
     */
    static String chooseHoldup(Json legal, Json view) {
        String best = legal.at(0).text();
        int bestReach = 0;
        for (Json move : legal.items()) {
            String card = move.text();
            for (Json held : view.get("hand").items()) {
                String own = held.text();
                boolean sameSide = own.charAt(1) == card.charAt(1) && (rank(own) - 7) * (rank(card) - 7) >= 0;
                int reach = Math.abs(rank(own) - 7) - Math.abs(rank(card) - 7);
                if (sameSide && reach > bestReach) {
                    best = card;
                    bestReach = reach;
                }
            }
        }
        return best;
    }

    /**
     * Take the top discard if our line-up lacks it.
     * view: {"seat":0,"lineups":[[4,5],[]],"face_down":[[1,2],[3]],"discard":["KC"],"stock_size":36}
     */
    static String chooseLineup(Json legal, Json view) {
        Json discard = view.get("discard");
        int top = rank(discard.at(discard.items().size() - 1).text());
        for (Json placed : view.get("lineups").at((int) view.get("seat").number()).items()) {
            if (placed.number() == top) return "stock";
        }
        return top <= 7 ? "discard" : "stock";
    }

    static void send(String line) {
        System.out.println(line);
        System.out.flush(); // Without the flush, the referee may never see the line.
    }

    public static void main(String[] args) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        boolean isLineup = false;
        double noise = 0;
        Random random = new Random();
        for (String line; (line = input.readLine()) != null; ) {
            if (line.trim().isEmpty()) continue;
            Json message = Json.parse(line);
            switch (message.get("type").text()) {
                case "hello":
                    isLineup = message.get("variant").text().equals("lineup");
                    noise = message.get("options").get("noise").number();
                    send("{\"type\":\"ready\"}");
                    break;
                case "start":
                    random.setSeed((long) message.get("seed").number()); // So that a game can be played again.
                    break;
                case "turn":
                    // The member "events" lists what has happened since our last turn, such as {"type":"pass","seat":2}.
                    Json legal = message.get("legal"), view = message.get("view");
                    String move = isLineup ? chooseLineup(legal, view) : chooseHoldup(legal, view);
                    if (random.nextDouble() < noise) move = legal.at(random.nextInt(legal.items().size())).text();
                    send("{\"id\":" + (long) message.get("id").number() + ",\"move\":\"" + move + "\"}");
                    break;
                case "bye":
                    return;
                default: // Other messages, such as "end", need no answer.
            }
        }
    }
}
