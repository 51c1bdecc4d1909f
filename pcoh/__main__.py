import sys

from pcoh.command import main

if __name__ == "__main__":
    sys.exit(main())
