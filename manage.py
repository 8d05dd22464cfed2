#!/usr/bin/env python3
from underwriting.site.cli import main

if __name__ == "__main__":
    main()
