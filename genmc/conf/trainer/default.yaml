# Arguments of Lightning's Trainer. Add any other with a plus: +trainer.profiler=simple.
max_epochs: 10
accelerator: auto
devices: 1       # More than one trains with DDP.
precision: auto  # bf16-mixed where the hardware has bfloat16, else 32-true.
limit_train_batches: 1.0
limit_val_batches: 1.0
log_every_n_steps: 50
enable_progress_bar: true
