"""Train a generator: python train.py generator=genmc data=layered."""

from genmc.cli.train import main

if __name__ == "__main__":
    main()
