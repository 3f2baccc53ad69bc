# For noisy labels: the optimum is their mean. Peaks are those of each predicted map in tissue.
name: unbiased
floor: 1.0e-3      # The relative error stops counting below this share of the peak.
peak_weight: 10.0  # Weight of the squared error over the squared peak, which serves tissue PSNR.
clear_weight: 0.1  # Weight of pixels that do not scatter, such as gel.
max_ratio: 30.0    # A label counts as at most this many times the prediction.
