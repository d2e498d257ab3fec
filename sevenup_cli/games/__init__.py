"""The rules of each variant. There is no input, output or clock here, and only the standard library is used."""
