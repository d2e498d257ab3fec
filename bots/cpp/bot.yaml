# How to run this bot. It is named after its folder.
build: c++ -O2 -std=c++17 -o bot bot.cpp
command: ./bot
variants: [holdup, lineup]
options: {noise: 0}  # The chance of a random move. Try: sevenup compare .@noise=0.2 .
