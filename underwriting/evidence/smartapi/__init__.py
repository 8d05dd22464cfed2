"""MeridianLink's SmartAPI, which returns the three bureaus' files as MISMO 3.4."""
