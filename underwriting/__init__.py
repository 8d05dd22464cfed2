"""The record of each loan case, and the rules for changing it."""
