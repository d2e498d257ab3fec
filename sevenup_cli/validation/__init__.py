"""Named checks of a submission."""
