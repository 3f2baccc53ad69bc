"""Write datasets of tissue and fluence: python simulate.py data=vessels"""

from genmc.cli.simulate import main

if __name__ == "__main__":
    main()
