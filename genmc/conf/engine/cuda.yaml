# Our engine, on an NVIDIA GPU. Null keeps the default of genmc.transport.cuda.CudaEngine.
kind: cuda
splitting: null
roulette_weight: null
