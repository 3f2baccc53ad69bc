"""The `genmc-simulate` command."""

from genmc.cli.hydra_app import Config, hydra_command


@hydra_command("simulate")
def main(config: Config) -> None:
    """Write a dataset of tissue and fluence, or one shard of it."""
    from genmc.datasets import Dataset, Job

    dataset = Dataset(Job(config, config["shard"], config["shards"]).run(), unfinished=True)
    print(f"{dataset.path}: {dataset}")
