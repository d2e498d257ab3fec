"""The built-in bots. They see a `View` and nothing else, like any other bot. The stronger ones ask `engine/`."""
