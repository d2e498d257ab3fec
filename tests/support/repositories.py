"""Makes a git repository of the current folder."""

import subprocess

from support.command import need


def git(*words):
    author = ("-c", "user.name=Author", "-c", "user.email=author@example.com", "-c", "commit.gpgsign=false")
    subprocess.run([need("git"), *author, *words], check=True, capture_output=True)


def commit():
    git("init")
    git("add", "--all")
    git("commit", "--allow-empty", "--message", "Change something")
