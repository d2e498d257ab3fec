# How to run this bot. It is named after its folder.
build: cc -O2 -o bot bot.c
command: ./bot
variants: [holdup, lineup]
