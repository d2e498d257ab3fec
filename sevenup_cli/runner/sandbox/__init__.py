"""Keeps a bot from the network, from other processes and from every file that it does not need.

`interface` says what a sandbox does. `bubblewrap`, `landlock` and `none` implement it, and `choice` picks one.
No other module asks which one is in use.
"""
