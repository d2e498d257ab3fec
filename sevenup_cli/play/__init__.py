"""The games that people play in a terminal: in lines of text or at a full-screen table, with hints and saving."""
