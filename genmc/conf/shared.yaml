# Every command lists every group, so that one preset composes in all three. A group's file may override the
# groups above it: a generator picks its usual loss, and a data recipe its anatomy.
defaults:
  - _self_
  - anatomy: layered
  - engine: builtin
  - probe: led
  - data: layered
  - discriminator: none
  - loss: l1
  - optimizer: adam
  - trainer: default
  - logger: wandb
  - generator: genmc
  - experiment: null

hydra:
  run:
    dir: outputs/${hydra.job.name}/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: multirun/${hydra.job.name}/${now:%Y-%m-%d_%H-%M-%S_%f}
  job_logging:
    loggers:
      numba:
        level: WARNING  # Its CUDA driver reports every allocation.
