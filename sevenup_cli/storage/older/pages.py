"""Recognises the pages of releases up to 1.2, which carry no marker. Each pattern is for the start of the file."""

REPORT = rb'<!doctype html>.*<p class="kicker">Seven Up'
FEEDBACK = rb"<!DOCTYPE html>.*<title>Feedback for .*--felt"
