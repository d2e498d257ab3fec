"""Shows results as text, Markdown, CSV, JSON, JUnit and HTML, and writes publications and feedback."""
