# Arguments of Lightning's Trainer. Add any other with a plus: +trainer.profiler=simple.
max_epochs: 10
max_time: null   # Such as {minutes:20}. The schedule then ends with the time or the epochs, whichever is first.
accelerator: auto
devices: 1       # More than one trains with DDP.
precision: auto  # bf16-mixed where the hardware has bfloat16, else 32-true.
limit_train_batches: 1.0
limit_val_batches: 1.0
val_check_interval: 1.0
log_every_n_steps: 50  # Also how often divergence is checked.
benchmark: true        # Lets cuDNN pick its fastest kernels.
