# How to run this bot. It is named after its folder. The -X flags only make it start sooner.
build: javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -XDstringConcat=inline Bot.java
command: java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp . Bot
variants: [holdup, lineup]
options: {noise: 0}  # The chance of a random move. Try: sevenup compare .@noise=0.2 .
