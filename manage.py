#!/usr/bin/env python
from hashee.manage import main

if __name__ == "__main__":
    main()
