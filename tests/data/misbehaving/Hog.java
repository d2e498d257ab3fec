import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;

/** Makes far more garbage than the limit before it is ready. Given a word, it instead holds on to 600 MB at its turn. */
public class Hog {
    public static void main(String[] args) {
        List<byte[]> kept = new ArrayList<>();
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); ) {
            String[] words = input.nextLine().split("[^\\w]+");
            if (words[2].equals("hello")) {
                for (int i = 0; args.length == 0 && i < 2400; i++) {
                    kept.add(new byte[1 << 18]);
                    if (kept.size() > 8) kept.remove(0);
                }
                System.out.println("{\"type\":\"ready\"}");
            } else if (words[2].equals("turn") && args.length > 0) {
                for (int i = 0; i < 2400; i++) kept.add(new byte[1 << 18]);
            } else if (words[2].equals("turn")) {
                System.out.println("{\"id\":" + words[4] + ",\"move\":\"" + words[6] + "\"}");
            }
        }
    }
}
