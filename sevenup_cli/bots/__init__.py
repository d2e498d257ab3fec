"""Describes a bot: its spec, its `bot.yaml`, what a word on the command line means, and which language it is in."""
