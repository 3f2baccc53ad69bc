"""Score models, or run a preset from simulation to table: python evaluate.py experiment=quick"""

from genmc.cli.evaluate import main

if __name__ == "__main__":
    main()
