# How to run this bot. It is named after its folder.
build: javac -encoding UTF-8 Bot.java
command: java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp . Bot
variants: [holdup, lineup]
