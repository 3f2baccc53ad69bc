# Arguments of wandb.init. Add any other with a plus: +logger.entity=my-lab.
mode: offline  # Or online, or disabled.
project: genmc
