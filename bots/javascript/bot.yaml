# How to run this bot. It is named after its folder.
command: node bot.js
variants: [holdup, lineup]
