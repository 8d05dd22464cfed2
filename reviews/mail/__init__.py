"""The day's mail: letters that are issued, printed and marked sent together."""
