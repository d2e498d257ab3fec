import java.nio.channels.Selector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.stream.IntStream;

/** Things that ordinary Java programs do. `java Things NAME` does one, and prints `ok` if it worked. */
public class Things {
    static boolean run(String thing) throws Exception {
        String name = System.getenv("NAME");
        switch (thing) {
            case "fixed_file":
                return Files.readString(Files.writeString(Path.of("/tmp", name), "a")).equals("a");
            case "file_times":
                Path file = Files.setLastModifiedTime(Files.createTempFile(name, ""), FileTime.fromMillis(5000));
                return Files.getLastModifiedTime(file).toMillis() == 5000;
            case "child":
                return new ProcessBuilder("true").start().waitFor() == 0;
            case "parallel_stream":
                return IntStream.range(0, 100).parallel().sum() == 4950;
            default:
                return Selector.open().selectNow() == 0;
        }
    }

    public static void main(String[] words) throws Exception {
        System.out.println(run(words[0]) ? "ok" : "wrong");
    }
}
